#include "fem/numbering.hpp"
#include "ricci/fem/space.hpp"
#include "ricci/module.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

struct GatherScatter::Kernels {
  explicit Kernels(const Space& its_space) : space(its_space) {
    const Numbering& numbering = space.numbering();
    std::vector<std::int32_t> surface_points, inner_points;
    for (const std::int32_t element : numbering.element_at) {
      auto point = static_cast<std::int32_t>(element * numbering.nodes.strides()[0]);
      for (int k = 0; k < numbering.layers; ++k)
        for (int j = 0; j < numbering.n; ++j)
          for (int i = 0; i < numbering.n; ++i)
            (numbering.is_inner(k, j, i) ? inner_points : surface_points).push_back(point++);
    }
    surface_points.push_back(-1);
    std::vector<std::int32_t> copies = numbering.copies.to_vector<std::int32_t>();
    for (std::int32_t& copy : copies) copy = surface_points[copy];

    const Module module = standard("gather_scatter");
    distribute =
        module.kernel("distribute").bind({{"node", numbering.nodes.reshape({numbering.nodes.size()})}});
    take_inner = module.kernel("take_inner").bind({{"point", View(inner_points)}});
    const Kernel any =
        module.kernel("combine_copies")
            .bind({{"starts", View(numbering.starts)},
                   {"copies", View(copies, {numbering.starts.back(), Numbering::block_nodes})}});
    for (int combine = 0; combine < std::ssize(combine_copies); ++combine)
      combine_copies[combine] = any.bind({{"combine", combine}});
  }

  /// [components,points]
  View flat(const View& field) const {
    const Shape shape = space.field_shape();
    const bool fits = field.rank() == 4
                          ? field.shape() == shape
                          : field.shape() == Shape{field.shape()[0], shape[0], shape[1], shape[2], shape[3]};
    if (!fits || !field.is_packed())
      fail("a field must be packed and have the shape {}, after any components, not {}", to_string(shape),
           to_string(field.shape()));
    return field.reshape({field.rank() == 4 ? 1 : field.shape()[0], space.numbering().nodes.size()});
  }

  View beside(const View& field, const View& vector) const {
    const Shape shape = field.rank() == 4 ? Shape{space.size()} : Shape{field.shape()[0], space.size()};
    if (vector.shape() != shape)
      fail("the vector of this field has the shape {}, not {}", to_string(shape), to_string(vector.shape()));
    return field.rank() == 4 ? vector.broadcast({1, space.size()}) : vector;
  }

  Space space;
  Kernel distribute, take_inner;
  std::array<Kernel, 4> combine_copies;
};

GatherScatter::GatherScatter(const Space& space, Device device)
    : device_(device), kernels_(std::make_shared<const Kernels>(space)) {}

void GatherScatter::distribute(const View& vector, const View& field, const Stream& stream) const {
  kernels_->distribute({{"field", kernels_->flat(field)}, {"vector", kernels_->beside(field, vector)}},
                       stream);
}

void GatherScatter::assemble(const View& field, const View& vector, Combine combine,
                             const Stream& stream) const {
  const View points = kernels_->flat(field), nodes = kernels_->beside(field, vector);
  const Numbering& numbering = kernels_->space.numbering();
  kernels_->combine_copies.at(static_cast<std::size_t>(combine))(
      {{"field", points}, {"vector", nodes.slice(1, 0, numbering.surface_nodes)}}, stream);
  kernels_->take_inner(
      {{"field", points}, {"vector", nodes.slice(1, numbering.surface_nodes, numbering.size)}}, stream);
}

void GatherScatter::operator()(const View& field, Combine combine, const Stream& stream) const {
  const std::int64_t components = kernels_->flat(field).shape()[0], size = kernels_->space.size();
  const Array vector(device_, Type::F64, field.rank() == 4 ? Shape{size} : Shape{components, size});
  assemble(field, vector, combine, stream);
  distribute(vector, field, stream);
}

}  // namespace ricci::fem
