#pragma once

#include <stdexcept>

namespace ricci {

/// Something the caller can mend: bad source, bad arguments, a damaged file, a missing device.
/// A fault in Ricci itself is a std::logic_error instead.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ricci
