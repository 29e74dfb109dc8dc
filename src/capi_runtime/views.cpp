#include "capi_runtime/views.hpp"

namespace ricci::capi {
namespace {

constexpr std::uint32_t all_flags = RICCI_READ_ONLY | RICCI_ONE_BASED | RICCI_STACK | RICCI_ORDER_UNSTATED;
/// Of arguments, operands, or the arrays of a stack. A count beyond it is a mistake, such as -1.
constexpr std::size_t longest_list = 1 << 16;

std::size_t checked_count(const void* list, std::size_t count, std::string_view what) {
  if (count > longest_list) fail("{} may have at most {} items, not {}", what, longest_list, count);
  if (count > 0) non_null(list, what);
  return count;
}

View plain_view(const ricci_view& view) {
  const Type type = type_from(view.type);
  const Shape shape = shape_from(view.rank, view.shape);
  View result = view.strides == nullptr ? View(view.data, type, shape)
                                        : View(view.data, type, shape, shape_from(view.rank, view.strides));
  if (view.device != nullptr) result = result.on(device_of(view.device));
  if ((view.flags & RICCI_READ_ONLY) != 0) result = result.read_only();
  if ((view.flags & RICCI_ONE_BASED) != 0) result = result.one_based();
  return result;
}

View stack_view(const ricci_view& view) {
  if (shape_from(view.rank, view.shape).empty()) fail("a stack needs at least one axis");
  ricci_view slice = view;
  --slice.rank;
  ++slice.shape;
  if (slice.strides != nullptr) ++slice.strides;
  std::vector<View> slices;
  slices.reserve(checked_count(view.data, view.shape[0], "the stack's list of addresses"));
  for (void* address : std::span(static_cast<void* const*>(view.data), view.shape[0])) {
    slice.data = address;
    slices.push_back(plain_view(slice));
  }
  return View::stack(slices);
}

Argument argument_from(const ricci_argument& argument) {
  const std::string_view name = non_null(argument.name, "an argument's name");
  switch (argument.kind) {
    case RICCI_ARGUMENT_VIEW: return {name, view_from(&argument.view, name)};
    case RICCI_ARGUMENT_REAL: return {name, argument.real};
    case RICCI_ARGUMENT_COMPLEX: return {name, Argument::Complex{argument.real, argument.imag}};
    case RICCI_ARGUMENT_INTEGER: return {name, argument.integer};
    case RICCI_ARGUMENT_UNSIGNED: return {name, static_cast<std::uint64_t>(argument.integer)};
    case RICCI_ARGUMENT_TYPE: return {name, type_from(argument.integer)};
    default: fail("'{}': {} is no ricci_argument_kind", name, argument.kind);
  }
}

}  // namespace

Type type_from(std::int64_t type) {
  static_assert(RICCI_C128 - RICCI_BOOL == static_cast<int>(Type::C128));
  if (type < RICCI_BOOL || type > RICCI_C128) fail("{} is no ricci_type", type);
  return static_cast<Type>(type - RICCI_BOOL);
}

Shape shape_from(int rank, const std::int64_t* values) {
  if (rank < 0 || rank > max_rank) fail("an array has from 0 to {} axes, not {}", max_rank, rank);
  if (rank > 0) non_null(values, "the shape");
  return std::span(values, rank);
}

View view_from(const ricci_view* view, std::string_view name) try {
  if ((non_null(view, "the view")->flags & ~all_flags) != 0)
    fail("{} is no set of a view's flags", view->flags);
  return (view->flags & RICCI_STACK) != 0 ? stack_view(*view) : plain_view(*view);
} catch (const Error& error) {
  fail("'{}': {}", name, error.what());
}

void refuse_unstated_order(std::string_view name) {
  fail(
      "'{0}' is a const matrix, so state its order: ricci_same_indices if the kernel's {0}[i,j] is your "
      "{0}(i,j), "
      "or ricci_reversed_indices if it is your {0}(j,i)",
      name);
}

ArgumentList::ArgumentList(const ricci_kernel* kernel, const ricci_argument* arguments, std::size_t count)
    : ShortList(checked_count(arguments, count, "the list of arguments")) {
  non_null(kernel, "the kernel");
  for (const ricci_argument& argument : std::span(arguments, count)) {
    const std::string_view name = items.emplace_back(argument_from(argument)).name;
    if (argument.kind == RICCI_ARGUMENT_VIEW && (argument.view.flags & RICCI_ORDER_UNSTATED) != 0 &&
        std::ranges::count(kernel->const_matrices, name) > 0)
      refuse_unstated_order(name);
  }
}

ViewList::ViewList(const ricci_view* views, std::size_t count)
    : ShortList(checked_count(views, count, "the list of operands")) {
  for (const ricci_view& view : std::span(views, count)) items.push_back(view_from(&view, "operands"));
}

}  // namespace ricci::capi

ricci_view ricci_view_of(void* data, ricci_type type, int rank, const int64_t* shape) {
  return {.data = data, .type = type, .rank = rank, .shape = shape};
}

ricci_view ricci_const_view_of(const void* data, ricci_type type, int rank, const int64_t* shape) {
  return {
      .data = const_cast<void*>(data), .type = type, .rank = rank, .shape = shape, .flags = RICCI_READ_ONLY};
}

ricci_argument ricci_arg(const char* name, ricci_view view) { return {.name = name, .view = view}; }

ricci_argument ricci_arg_real(const char* name, double number) {
  return {.name = name, .kind = RICCI_ARGUMENT_REAL, .real = number};
}

ricci_argument ricci_arg_complex(const char* name, double real, double imag) {
  return {.name = name, .kind = RICCI_ARGUMENT_COMPLEX, .real = real, .imag = imag};
}

ricci_argument ricci_arg_integer(const char* name, int64_t number) {
  return {.name = name, .kind = RICCI_ARGUMENT_INTEGER, .integer = number};
}

ricci_argument ricci_arg_type(const char* name, ricci_type type) {
  return {.name = name, .kind = RICCI_ARGUMENT_TYPE, .integer = type};
}
