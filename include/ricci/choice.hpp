// Choices that the compiler cannot make, such as between two kernels, kept in the tuning database.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ricci/device.hpp"

namespace ricci {

/// Replaces the answer to that very question for this device. `seconds` is for people who list the database.
void store_choice(std::string_view question, Device device, std::string_view answer, double seconds = 0);
/// The user's answer for this device, or else a shipped one for its architecture.
std::optional<std::string> stored_choice(std::string_view question, Device device);

}  // namespace ricci
