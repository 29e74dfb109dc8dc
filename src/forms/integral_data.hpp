// All that the tasks share of one integral.
#pragma once

#include "forms/entities.hpp"
#include "forms/integrand.hpp"
#include "forms/scatter.hpp"

namespace ricci::forms {

/// A function that kernels read or write, on the cells of the mesh.
struct FieldData {
  fem::LagrangeElement element;
  Array dofs;  ///< i32[cells, nodes]
  int components = 1;
  std::int64_t size = 0;  ///< of dofs
  std::string name;
};

/// By FieldNumber. The unknown and its direction may be absent.
using Fields = std::vector<std::optional<FieldData>>;

FieldData data_of(const fem::Field& field, std::string name);

class IntegralData {
 public:
  IntegralData(const fem::LagrangeMesh& mesh, const fem::FormDescription& form,
               const fem::Integral& integral);

  /// As Entities::dofs gives them, made on first use.
  const Array& dofs_of(const FieldData& field);

  const Integrand integrand;
  const Entities entities;
  /// With its points in the cell.
  const fem::QuadratureRule rule;
  const bool is_on_facets, is_factorised;
  /// By the cells of a patch, each made on first use.
  std::map<int, std::unique_ptr<Scatter>> scatters;

 private:
  std::map<const void*, Array> dofs_;
};

}  // namespace ricci::forms
