// However a test is started, it sees no tuning entries but those that it switches on for itself.
#include <cstdlib>

namespace {

[[maybe_unused]] const int is_off = setenv("RICCI_TUNING", "off", 1);

}  // namespace
