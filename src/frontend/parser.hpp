#pragma once

#include "frontend/syntax.hpp"

namespace ricci::frontend {

File parse_file(const Source& source);

}  // namespace ricci::frontend
