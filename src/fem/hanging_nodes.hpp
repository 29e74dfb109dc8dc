// Finds elements that touch without sharing a whole facet, which would act as a wall between them.
#pragma once

#include <functional>

#include "fem/facet_table.hpp"

namespace ricci::fem {

/// Says where one of the `exterior` facets, which belong to one element each, lies against another with other
/// corners; empty if none does. The sides of a slit may do so if both have labels. `number` names an element.
std::string fault_of_hanging_nodes(const Mesh& mesh, std::span<const Facet> exterior,
                                   const std::function<std::int64_t(std::int32_t)>& number);

}  // namespace ricci::fem
