#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/kernel.hpp"

namespace ricci {

/// The kernels of one `.ric` text. They outlive the module, and keep what they have compiled.
class Module {
 public:
  struct Contents;
  explicit Module(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  /// The name may be left out if there is just one.
  Kernel kernel(std::string_view name = {}) const;
  const std::vector<Kernel>& kernels() const;

  /// Throws the first error that can be found without arguments. Returns the warnings.
  std::vector<std::string> check() const;

  const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

Module load(const std::filesystem::path& file);
/// `name` stands for the text in messages. Code is generated when a kernel is first called.
Module compile(std::string text, std::string name = "<text>");
/// A file of the standard library, such as "helmholtz".
Module standard(const std::string& name);

}  // namespace ricci
