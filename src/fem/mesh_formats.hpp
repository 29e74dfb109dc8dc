// The parsers of mesh files. `name` stands for the file in messages.
#pragma once

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

Mesh parse_nmsh(std::string_view bytes, const std::string& name);
Mesh parse_re2(std::string_view bytes, const std::string& name);
Mesh parse_msh(std::string_view bytes, const std::string& name);

}  // namespace ricci::fem
