// NumPy's rules for slices and index arrays.
#include <fmt/ranges.h>

#include "api/einsum_source.hpp"
#include "lazy/node.hpp"
#include "support/fail.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace {

using lazy::Words;

bool is_marker(const Subscript& subscript, Marker marker) {
  return std::holds_alternative<Marker>(subscript.value) && std::get<Marker>(subscript.value) == marker;
}

/// The entries of an array that subscripts name.
class Region {
 public:
  Region(const Lazy& array, const Subscripts& all) : operands{array}, array_(array) {
    std::vector<Lazy> gathers;
    for (const Subscript& subscript : all)
      if (const auto* indices = std::get_if<Lazy>(&subscript.value)) gathers.push_back(*indices);
    gathered_ = lazy::broadcast(gathers, "index arrays");
    // Beside an index array, a number counts as one. Their axes come first if anything stands between them.
    const auto is_gather = [&](const Subscript& subscript) {
      return std::holds_alternative<Lazy>(subscript.value) ||
             (!gathers.empty() && std::holds_alternative<i64>(subscript.value));
    };
    const auto after =
        std::find_if_not(std::find_if(all.begin(), all.end(), is_gather), all.end(), is_gather);
    if (std::any_of(after, all.end(), is_gather)) add_gathered_axes();
    for (const Subscript& subscript : without_ellipsis(all)) {
      if (is_gather(subscript)) add_gathered_axes();
      std::visit([&](const auto& value) { add(value); }, subscript.value);
    }
  }

  Shape shape;
  Words subscripts;            ///< of the array, in terms of lazy::indices
  std::vector<Lazy> operands;  ///< the array, and then the index arrays

 private:
  Subscripts without_ellipsis(Subscripts all) const {
    const auto is_ellipsis = [](const Subscript& subscript) { return is_marker(subscript, ellipsis); };
    const auto named = std::ranges::count_if(
        all, [](const Subscript& subscript) { return !std::holds_alternative<Marker>(subscript.value); });
    if (named > array_.rank())
      fail("an array of shape {} cannot take {} subscripts", to_string(array_.shape()), named);
    if (std::ranges::count_if(all, is_ellipsis) > 1) fail("subscripts may have only one ellipsis");
    auto place = std::find_if(all.begin(), all.end(), is_ellipsis);
    if (place != all.end()) place = all.erase(place);
    all.insert(place, array_.rank() - named, Slice{});
    return all;
  }

  std::string add_axis(i64 extent) {
    shape.push_back(extent);
    return extent == 1 ? "0" : lazy::indices(shape.size()).back();
  }

  void add_gathered_axes() {
    while (gathered_indices_.size() < gathered_.size())
      gathered_indices_.push_back(add_axis(gathered_[gathered_indices_.size()]));
  }

  i64 extent() const { return array_.shape()[subscripts.size()]; }

  void add(Marker /*new_axis*/) { add_axis(1); }

  void add(i64 index) {
    if (index < -extent() || index >= extent())
      fail("index {} is out of range for axis {} of shape {}", index, subscripts.size(),
           to_string(array_.shape()));
    subscripts.push_back(std::to_string(index < 0 ? index + extent() : index));
  }

  void add(const Slice& slice) {
    if (slice.step == 0) fail("a slice's step cannot be 0");
    const i64 step = std::clamp(slice.step, -extent() - 1, extent() + 1);
    const i64 lowest = step > 0 ? 0 : -1, highest = lowest + extent();
    const auto place = [&](std::optional<i64> bound, i64 otherwise) {
      return bound ? std::clamp(*bound < 0 ? *bound + extent() : *bound, lowest, highest) : otherwise;
    };
    const i64 start = place(slice.start, step > 0 ? lowest : highest),
              stop = place(slice.stop, step > 0 ? highest : lowest);
    const std::string index =
        add_axis(ceil_div(std::max<i64>(step > 0 ? stop - start : start - stop, 0), std::abs(step)));
    // A bare index on the left side would have to span its axis.
    const bool is_whole = step == 1 && shape[shape.size() - 1] == extent();
    subscripts.push_back(is_whole ? index : fmt::format("{} * {} + {}", step, index, start));
  }

  void add(const Lazy& indices) {
    if (!is_integer(indices.type()))
      fail("an index array must hold integers, and not {}{}", name_of(indices.type()),
           indices.type() == Type::Bool ? ": use where(), as no shape may depend on data" : "");
    if (extent() == 0 && lazy::entries_of(gathered_) > 0)
      fail("every index is out of range for axis {} of shape {}", subscripts.size(),
           to_string(array_.shape()));
    const std::string index =
        lazy::entry(operands.size(), lazy::broadcast_subscripts(indices.shape(), gathered_indices_));
    subscripts.push_back(indices.node()->is_never_negative ? index
                                                           : fmt::format("{0} + where({0} < 0, {1}, 0)",
                                                                         index, lazy::extent_text(extent())));
    operands.push_back(indices);
  }

  Lazy array_;
  Shape gathered_;
  Words gathered_indices_;
};

/// The values in the array's type, with one for each entry of the region.
Lazy spread(Lazy values, Type type, const Region& region) {
  lazy::require_fit(values, type);
  while (values.shape().size() > region.shape.size() && values.shape()[0] == 1) values = values[0];
  return values.astype(type).broadcast_to(region.shape);
}

/// `form` is the statement, with the entries and then their values as {}.
Lazy updated(const Lazy& array, const Region& region, std::string_view form, const Lazy& values) {
  std::vector<Lazy> operands = region.operands;
  operands[0] = array;
  operands.push_back(spread(values, array.type(), region));
  if (operands.back().size() == 0) return lazy::without_reading(operands, array);
  const Words own = lazy::broadcast_subscripts(region.shape, lazy::indices(region.shape.size()));
  const std::string statement = fmt::format(fmt::runtime(form), api::subscripted("$$", region.subscripts),
                                            lazy::entry(operands.size() - 1, own));
  return lazy::stated(array.type(), array.shape(), fmt::format("$$ = $0\n{}\n", statement), operands);
}

/// False only if the index arrays are known to name each entry once.
bool may_repeat(const Region& region) {
  std::vector<Lazy> lists;
  std::copy_if(region.operands.begin() + 1, region.operands.end(), std::back_inserter(lists),
               [](const Lazy& indices) { return indices.size() > 1; });
  if (lists.empty()) return false;
  // Hashes, whose chance collision only takes the slower way.
  std::vector<std::uint64_t> places;
  for (const Lazy& list : lists) {
    const lazy::Node& node = *list.node();
    if (node.kind != lazy::Node::Kind::Constant || !node.is_never_negative || node.shape != lists[0].shape())
      return true;
    places.resize(list.size());
    for (i64 next = 0; std::uint64_t & place : places)
      place = place * 0x9E3779B97F4A7C15 + load_scalar(node.view.data(), next++, node.type).bits;
  }
  std::ranges::sort(places);
  return std::ranges::adjacent_find(places) != places.end();
}

/// Index arrays may repeat an entry, so each entry first finds the last value that is meant for it.
Lazy overwritten(const Lazy& array, const Region& region, const Lazy& values) {
  const Lazy all = spread(values, array.type(), region).reshape({-1});
  if (all.size() == 0) return updated(array, region, "{} = {}", values);
  const Lazy last =
      updated(full(array.shape(), -1), region, "{} max= {}", arange(all.size()).reshape(region.shape));
  const Words indices = lazy::indices(array.rank());
  const std::string place = lazy::entry(1, indices);
  return lazy::computed(array.type(), array.shape(),
                        fmt::format("where({0} < 0, {1}, $2[min(max({0}, 0), {2})])", place,
                                    lazy::entry(0, indices), all.size() - 1),
                        {array, last, all});
}

}  // namespace

Lazy Lazy::operator[](std::int64_t index) const { return (*this)[Subscripts{index}]; }

Lazy Lazy::operator[](const Subscripts& subscripts) const {
  const Region region(*this, subscripts);
  return lazy::rearranged(region.shape, lazy::entry(0, region.subscripts), region.operands);
}

Lazy Lazy::set(const Subscripts& subscripts, const Lazy& values) const {
  const Region region(*this, subscripts);
  if (may_repeat(region)) return overwritten(*this, region, values);
  return updated(*this, region, region.operands.size() > 1 ? "unique {} = {}" : "{} = {}", values);
}

Lazy Lazy::add(const Subscripts& subscripts, const Lazy& values) const {
  if (type() == Type::Bool)
    return astype(Type::I64).add(subscripts, values.astype(Type::Bool)).astype(Type::Bool);
  return updated(*this, Region(*this, subscripts), "{} += {}", values);
}

}  // namespace ricci
