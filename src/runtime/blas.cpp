#include "runtime/blas.hpp"

#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {

bool can_load_blas(void (*load)()) {
  const std::string setting = environment("RICCI_BLAS");
  if (setting == "off") return false;
  if (!setting.empty() && setting != "on") fail("RICCI_BLAS must be on or off, not '{}'", setting);
  try {
    load();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace ricci::runtime
