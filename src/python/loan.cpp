#include "python/loan.hpp"

#include <bit>
#include <unordered_map>

#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

using Protocol = Library::Protocol;

Library describe(nb::handle object) {
  if (nb::isinstance<Array>(object)) return {Protocol::Own};
  const nb::module_ libraries = nb::module_::import_("ricci._libraries");
  if (nb::cast<bool>(libraries.attr("is_number")(object.type()))) return {Protocol::Scalar};
  const nb::object library = libraries.attr("library_of")(object.type());
  if (library.is_none()) return {PyObject_CheckBuffer(object.ptr()) ? Protocol::Buffer : Protocol::None};
  const auto part = [&](const char* name) {
    nb::object function = library.attr(name);
    return function.is_none() ? nb::handle() : function.release();
  };
  const nb::handle current_stream = part("current_stream");
  return {.protocol = Protocol::DLPack,
          .is_jax = nb::cast<bool>(library.attr("is_jax")),
          .is_traced = nb::cast<bool>(library.attr("is_traced")),
          .is_grad_enabled = part("is_grad_enabled"),
          .lend = part("lend"),
          .adopt = part("adopt"),
          .current_stream = current_stream,
          .empty = part("empty"),
          .describer = current_stream ? describer_of(object.type()) : nullptr,
          .cupy_gpu = nb::cast<std::string>(library.attr("cupy_gpu"))};
}

/// From a format of the `struct` module.
std::optional<Type> type_of_buffer(const Py_buffer& buffer) {
  using Code = nb::dlpack::dtype_code;
  constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
  std::string_view format = buffer.format;
  if (format.starts_with('@') || format.starts_with('=') || format.starts_with(native_order))
    format.remove_prefix(1);
  if (format == "Zf" || format == "Zd") return format == "Zf" ? Type::C64 : Type::C128;
  if (format.size() != 1) return std::nullopt;
  constexpr std::pair<std::string_view, Code> codes[] = {
      {"df", Code::Float}, {"ilqn", Code::Int}, {"ILQN", Code::UInt}, {"?", Code::Bool}};
  for (const auto& [letters, code] : codes)
    if (letters.find(format[0]) != letters.npos)
      return type_from({static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * buffer.itemsize), 1});
  return std::nullopt;
}

void require_plain_tensor(nb::handle tensor, const Library& torch, std::string_view name) {
  static const nb::handle requires_grad = interned("requires_grad"), is_neg = interned("is_neg");
  if (nb::cast<bool>(tensor.attr(requires_grad)) && nb::cast<bool>(torch.is_grad_enabled()))
    fail("'{}' requires a gradient, which a kernel would not give it: use detach()", name);
  if (nb::cast<bool>(tensor.attr(is_neg)()))
    fail("'{}' is negated lazily, so its memory has the wrong sign: use resolve_neg()", name);
}

/// With strides that count bytes.
View view_by_bytes(void* data, Type type, const Shape& shape, Shape strides, std::string_view name) {
  const std::int64_t entry = size_of(type);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (strides[axis] % entry != 0 && shape[axis] > 1)
      fail("'{}' has a stride of {} bytes, which is no whole number of entries", name, strides[axis]);
    strides[axis] /= entry;
  }
  return {data, type, shape, strides};
}

/// From its attributes, since CuPy's DLPack asks the driver about every array, and loses the sign of a
/// stride.
View view_of_cupy(nb::handle array, std::string_view gpu, std::string_view name) {
  static const nb::handle data = interned("data"), address = interned("ptr"), index = interned("device_id"),
                          shape = interned("shape"), strides = interned("strides");
  const nb::object memory = array.attr(data);
  return view_by_bytes(std::bit_cast<void*>(nb::cast<std::uintptr_t>(memory.attr(address))),
                       type_of_entries(array, name), shape_of(array.attr(shape)),
                       shape_of(array.attr(strides)), name)
      .on(gpu_at(gpu, nb::cast<int>(memory.attr(index))));
}

}  // namespace

const Library& Library::of(nb::handle object) {
  // The references are never released, so no other type can come to lie at a key's address.
  static auto& known = *new std::unordered_map<PyObject*, Library>;
  // The arrays of a call are mostly of one type.
  static const std::pair<PyObject* const, Library>* latest = nullptr;
  PyObject* type = object.type().ptr();
  if (latest != nullptr && latest->first == type) return latest->second;
  auto found = known.find(type);
  if (found == known.end()) found = known.emplace(nb::handle(type).inc_ref().ptr(), describe(object)).first;
  latest = &*found;
  return found->second;
}

View packed(std::span<const View> arrays, Packing packing, std::string_view name) try {
  const View view = packing.is_stack ? View::stack({arrays.begin(), arrays.end()}) : arrays.front();
  return packing.is_one_based ? view.one_based() : view;
} catch (const Error& error) {
  fail("'{}': {}", name, error.what());
}

Loan::Loan(nb::handle array, std::string_view name)
    : array_(nb::borrow(array)), library_(Library::of(array)) {
  if (library_.protocol == Protocol::Buffer) {
    view_ = borrow_buffer(name);
  } else if (library_.protocol == Protocol::Own) {
    view_ = nb::cast<const Array&>(array);
  } else if (!library_.cupy_gpu.empty()) {
    view_ = view_of_cupy(array, library_.cupy_gpu, name);
  } else if (library_.protocol == Protocol::DLPack) {
    if (library_.is_traced)
      refuse(
          "'{}' is traced by JAX, so it can only be an argument of a kernel, an einsum or a function of "
          "ricci.jit",
          name);
    if (library_.is_grad_enabled) require_plain_tensor(array, library_, name);
    if (!library_.describer) capsule_ = library_.lend(array);
    view_ = capsule_ ? view_of_capsule(capsule_, array, name) : view_by(library_.describer, array, name);
    if (library_.is_grad_enabled && is_complex(view_.type()) && nb::cast<bool>(array.attr("is_conj")()))
      fail("'{}' is conjugated lazily, so its memory has the wrong sign: use resolve_conj()", name);
    if (!library_.is_mutable()) view_ = view_.read_only();
  } else {
    refuse("'{}' must be an array, not {}", name, nb::inst_name(array).c_str());
  }
}

View Loan::borrow_buffer(std::string_view name) {
  if (PyObject_GetBuffer(array_.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
    nb::python_error error;
    // NumPy has no buffer of dates, for one.
    if (nb::hasattr(array_, "dtype")) refuse_entries(array_, name);
    throw error;
  }
  lease_.reset(&buffer_);
  const std::optional<Type> type = type_of_buffer(buffer_);
  if (!type) refuse_entries(array_, name);
  Shape shape, strides;
  for (int axis = 0; axis < buffer_.ndim; ++axis) {
    shape.push_back(buffer_.shape[axis]);
    if (buffer_.strides != nullptr) strides.push_back(buffer_.strides[axis]);  // ctypes has none
  }
  const View view = strides.empty() ? View(buffer_.buf, *type, shape)
                                    : view_by_bytes(buffer_.buf, *type, shape, strides, name);
  return buffer_.readonly != 0 ? view.read_only() : view;
}

nb::object numpy_of(const Array& array) {
  std::array<std::size_t, max_rank> shape{};
  std::ranges::copy(array.shape(), shape.begin());
  const nb::capsule owner(new Array(array), [](void* kept) noexcept { delete static_cast<Array*>(kept); });
  return nb::ndarray<nb::numpy>(array.data(), array.rank(), shape.data(), owner, nullptr,
                                dlpack_type(array.type()))
      .cast();
}

nb::any numpy_copy(const View& view) { return nb::borrow<nb::any>(numpy_of(Array(Device::host(), view))); }

}  // namespace ricci::python
