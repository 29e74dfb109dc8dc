// Reads any bytes as a .npy file. Only an Error may come of it.
#include "ricci/npy.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "support/fail.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  static const int file = memfd_create("input", 0);
  ricci::ensure(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size),
                "the input was not written");
  const ricci::Array array = ricci::read_npy("/proc/self/fd/" + std::to_string(file));
  ricci::ensure(array.bytes() < static_cast<std::int64_t>(size), "an array is larger than its file");
  return 0;
} catch (const ricci::Error&) {
  return 0;
}
