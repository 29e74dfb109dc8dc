#pragma once

#include "ricci/error.hpp"
#include "runtime/inference.hpp"
#include "runtime/snapshot.hpp"

namespace ricci::runtime {

/// What has been asked of a kernel so far: first by binding, and then by a call.
struct Request {
  explicit Request(const Signature& kernel);

  /// Adds the arguments, checks them against all the rest, and copies the `const` and `fixed` arrays.
  void add(Arguments arguments);

  enum class Purpose { Compile, Run };
  /// Settles what the arguments leave open, and throws if they are too few for the purpose.
  void complete(Purpose purpose);
  /// Of a complete request. Parameters that were given nothing count as packed.
  Specialisation specialisation() const;

  const Signature* signature;
  Given given;
  std::vector<std::shared_ptr<const Snapshot>> snapshots;  ///< for each parameter that has one
  std::vector<std::string> dumps;
  Backend* origin = nullptr;  ///< the device that `const` and `fixed` data came from, if they named one
};

inline bool is_copied(const Parameter& parameter) {
  return parameter.role == Role::Const || parameter.role == Role::Fixed;
}

/// A GPU loads both parts of a complex number at once.
inline int alignment_of(const View& array) {
  const Type type = array.type();
  return size_of(is_complex(type) && array.device().is_host() ? part_type(type) : type);
}

inline bool is_addressable(const View& array) {
  const auto address = std::bit_cast<std::uintptr_t>(array.data());
  return (address != 0 && (address & (alignment_of(array) - 1)) == 0) || array.size() == 0;
}

/// Calls `action`, and names the kernel in any Error that it throws.
void in_kernel(const Signature& signature, auto action) try { action(); } catch (const Error& error) {
  throw Error("kernel " + signature.name + ": " + error.what());
}

/// Throws if the array's pointer is null or misaligned.
void require_addressable(const std::string& name, const View& array);

}  // namespace ricci::runtime
