#include "python/types.hpp"

#include <map>

#include "python/errors.hpp"

namespace ricci::python {
namespace {

struct Spelling {
  Type type;
  const char* numpy;
  nb::dlpack::dtype dlpack;
};

constexpr auto complex_code = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
constexpr Spelling spellings[] = {{Type::F64, "float64", nb::dtype<double>()},
                                  {Type::F32, "float32", nb::dtype<float>()},
                                  {Type::I32, "int32", nb::dtype<std::int32_t>()},
                                  {Type::I64, "int64", nb::dtype<std::int64_t>()},
                                  {Type::U32, "uint32", nb::dtype<std::uint32_t>()},
                                  {Type::U64, "uint64", nb::dtype<std::uint64_t>()},
                                  {Type::C128, "complex128", {complex_code, 128, 1}},
                                  {Type::C64, "complex64", {complex_code, 64, 1}},
                                  {Type::Bool, "bool", nb::dtype<bool>()}};

const Spelling& spelling_of(Type type) { return *std::ranges::find(spellings, type, &Spelling::type); }

std::string numpy_names() {
  std::string names;
  for (const Spelling& spelling : spellings) names.append(names.empty() ? "" : ", ").append(spelling.numpy);
  return names;
}

std::optional<Type> type_named(std::string_view text) {
  for (const Spelling& spelling : spellings)
    if (text == spelling.numpy || text == name_of(spelling.type)) return spelling.type;
  return std::nullopt;
}

}  // namespace

const char* numpy_name(Type type) { return spelling_of(type).numpy; }
nb::dlpack::dtype dlpack_type(Type type) { return spelling_of(type).dlpack; }

std::optional<Type> type_from(nb::dlpack::dtype type) {
  const Spelling* found = std::ranges::find(spellings, type, &Spelling::dlpack);
  return found == std::end(spellings) ? std::nullopt : std::optional(found->type);
}

Type type_from(nb::handle object, std::string_view name) {
  const auto text = nb::cast<std::string>(nb::module_::import_("ricci._libraries").attr("type_name")(object));
  if (const std::optional<Type> type = type_named(text)) return *type;
  refuse("'{}' is {}, but Ricci's types are {}", name, text, numpy_names());
}

Type type_of_entries(nb::handle array, std::string_view name) {
  constexpr std::size_t most_known = 64;
  // The references are never released, so nothing else can come to lie at a key's address.
  static auto& known = *new std::map<PyObject*, Type>;
  static const nb::handle attribute = interned("dtype");
  const nb::object dtype = array.attr(attribute);
  if (const auto found = known.find(dtype.ptr()); found != known.end()) return found->second;
  const std::optional<Type> type = type_named(nb::str(dtype).c_str());
  if (!type) refuse_entries(array, name);
  if (known.size() < most_known) known.emplace(dtype.inc_ref().ptr(), *type);
  return *type;
}

void refuse_entries(nb::handle array, std::string_view name) {
  const nb::str entries(nb::getattr(array, "dtype", nb::str("entries of another type")));
  refuse("'{}' holds {}, but Ricci's types are {}, in the machine's byte order", name, entries.c_str(),
         numpy_names());
}

}  // namespace ricci::python
