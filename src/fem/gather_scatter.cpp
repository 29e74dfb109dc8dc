#include "fem/numbering.hpp"
#include "fem/seam_exchange.hpp"
#include "ricci/fem/space.hpp"
#include "ricci/module.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

struct GatherScatter::Kernels {
  explicit Kernels(const Space& its_space) : space(its_space) {
    const Array& nodes = space.numbering().nodes;
    points = nodes.size();
    const CopyTable table({nodes.data<const std::int32_t>(), static_cast<std::size_t>(points)}, space.size());
    const Module module = standard("gather_scatter");
    distribute = module.kernel("distribute").bind({{"node", nodes.reshape({points})}});
    const Kernel any =
        module.kernel("assemble")
            .bind({{"node", View(table.name_in_slot)},
                   {"starts", View(table.starts)},
                   {"copies", table.places.reshape({table.starts.back(), CopyTable::block_slots})}});
    for (int combine = 0; combine < std::ssize(assemble); ++combine)
      assemble[combine] = any.bind({{"combine", combine}});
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
    return field.reshape({field.rank() == 4 ? 1 : field.shape()[0], points});
  }

  View beside(const View& field, const View& vector) const {
    const Shape shape = field.rank() == 4 ? Shape{space.size()} : Shape{field.shape()[0], space.size()};
    if (vector.shape() != shape)
      fail("the vector of this field has the shape {}, not {}", to_string(shape), to_string(vector.shape()));
    return field.rank() == 4 ? vector.broadcast({1, space.size()}) : vector;
  }

  Space space;
  std::int64_t points;
  Kernel distribute;
  std::array<Kernel, 4> assemble;
  mutable std::map<std::int64_t, SeamExchange> exchanges;  ///< by their components
};

GatherScatter::GatherScatter(const Space& space, Device device)
    : device_(device), kernels_(std::make_shared<const Kernels>(space)) {}

void GatherScatter::distribute(const View& vector, const View& field, const Stream& stream) const {
  kernels_->distribute({{"field", kernels_->flat(field)}, {"vector", kernels_->beside(field, vector)}},
                       stream);
}

void GatherScatter::assemble(const View& field, const View& vector, Combine combine,
                             const Stream& stream) const {
  const View points = kernels_->flat(field), rows = kernels_->beside(field, vector);
  kernels_->assemble.at(static_cast<std::size_t>(combine))({{"field", points}, {"vector", rows}}, stream);
  const Seam& seam = kernels_->space.numbering().seam;
  if (seam.communicator.size() == 1) return;
  const std::int64_t components = rows.shape()[0];
  kernels_->exchanges.try_emplace(components, seam, device_, components)
      .first->second(rows, static_cast<Reduction>(combine), stream);
}

void GatherScatter::operator()(const View& field, Combine combine, const Stream& stream) const {
  const std::int64_t components = kernels_->flat(field).shape()[0], size = kernels_->space.size();
  const Array vector(device_, Type::F64, field.rank() == 4 ? Shape{size} : Shape{components, size});
  assemble(field, vector, combine, stream);
  distribute(vector, field, stream);
}

}  // namespace ricci::fem
