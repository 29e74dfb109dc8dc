#include "runtime/cache.hpp"

#include "cli/invocation.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

using runtime::Cache;

void summarise(const Cache& cache) {
  const std::vector<Cache::Entry> entries = cache.entries();
  i64 bytes = 0;
  for (const Cache::Entry& entry : entries) bytes += entry.bytes;
  fmt::print("{}: {} {}, {} KiB of at most {} MiB\n",
             cache.folder().empty() ? "no folder" : cache.folder().string(), entries.size(),
             entries.size() == 1 ? "entry" : "entries", ceil_div(bytes, 1024), cache.limit_bytes() >> 20);
}

void list() {
  const Cache cache = Cache::from_environment();
  for (const Cache::Entry& entry : cache.entries())
    fmt::print("{:>10}  {}\n", entry.bytes, entry.file.filename().string());
  summarise(cache);
}

void warm(Invocation& invocation) {
  const Kernel kernel = invocation.kernel();
  const Cache cache = Cache::from_environment();
  cache.require_writable();
  kernel.prepare(invocation.read_arguments(kernel, Device::host()), open_target(invocation.target()));
  summarise(cache);
}

void clear() {
  const Cache cache = Cache::from_environment();
  const int removed = cache.clear();
  fmt::print("{}: removed {} file{}\n", cache.folder().string(), removed, removed == 1 ? "" : "s");
}

}  // namespace

Command cache_command() {
  const auto invocation = std::make_shared<Invocation>();
  return {"cache",
          "List, warm or clear the cache of compiled kernels",
          {},
          list,
          {{"list", "List the entries, the most recently used first", {}, list},
           {"warm", "Compile a kernel into the cache without running it", invocation->options(),
            [=] { warm(*invocation); }},
           {"clear", "Remove the entries, and no other file", {}, clear}}};
}

}  // namespace ricci::cli
