// Small tools for tests of files, the environment and error messages.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>

#include "ricci/error.hpp"

namespace ricci::test {

/// Sets an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

inline void write_file(const std::filesystem::path& file, std::string_view contents) {
  std::ofstream(file, std::ios::binary) << contents;
}

inline std::ptrdiff_t count_files(const std::filesystem::path& folder) {
  return exists(folder) ? std::distance(std::filesystem::directory_iterator(folder), {}) : 0;
}

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in: " << text;
}

inline std::string error_of(const std::function<void()>& action) try {
  action();
  return "no Error was thrown";
} catch (const Error& error) {
  return error.what();
}

}  // namespace ricci::test

/// The statement must throw an Error whose message contains `part`.
#define EXPECT_REFUSED(statement, part) \
  EXPECT_TRUE(ricci::test::contains(ricci::test::error_of([&] { statement; }), part))
