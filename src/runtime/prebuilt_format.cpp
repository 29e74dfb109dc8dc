// The bytes of a Prebuilt: a line that names their format and their maker, and then every field in order.
#include <cstring>
#include <utility>

#include "ricci/version.hpp"
#include "runtime/prebuilt.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

/// Raise it when a field, an enumerator or the calling convention of generated code changes. The bindings
/// below name every field, so that a new one stops the build here.
constexpr int format = 2;
static_assert(static_cast<int>(Op::Fmod) == 64 && static_cast<int>(Type::C128) == 8, "raise the format");

/// Every release begins its heading so, and ends it with its own version and a newline.
constexpr std::string_view signature_text = "Ricci kernel, format ";
constexpr std::string_view maker_text = ", built by ";

// clang-format off
#define RICCI_FIELDS(...) { auto& [__VA_ARGS__] = value; archive(__VA_ARGS__); }
template <class T, class U> concept Is = std::same_as<std::remove_const_t<T>, U>;

void visit(auto& archive, Is<Scalar> auto& value) RICCI_FIELDS(bits)
void visit(auto& archive, Is<Formula::Term> auto& value) RICCI_FIELDS(op, number)
void visit(auto& archive, Is<Formula> auto& value) RICCI_FIELDS(terms)

void visit(auto& archive, Is<Parameter> auto& value) RICCI_FIELDS(name, role, type, variable, shape, text, unique)
void visit(auto& archive, Is<Signature::Size> auto& value) RICCI_FIELDS(name, is_static)
void visit(auto& archive, Is<Signature> auto& value) RICCI_FIELDS(name, sizes, type_variables, parameters)
void visit(auto& archive, Is<TableStructure> auto& value) RICCI_FIELDS(entries, mirror_sign)
void visit(auto& archive, Is<ArgumentForm> auto& value) RICCI_FIELDS(strides, by_value, base, same_as, structure)
void visit(auto& archive, Is<Specialisation> auto& value) RICCI_FIELDS(sizes, types, forms, dumps)

void visit(auto& archive, Is<Operand> auto& value) RICCI_FIELDS(kind, index, detail)
void visit(auto& archive, Is<Launch> auto& value)
  RICCI_FIELDS(function, operands, blocks, work, threads, local_bytes, resident, persists, once, sort_count)
void visit(auto&, Is<LibraryCall> auto&) { bug("a plan that is built ahead of time calls a BLAS"); }
void visit(auto& archive, Is<Contract::Condition> auto& value) RICCI_FIELDS(holds, message)
void visit(auto& archive, Is<Contract::IndexRange> auto& value) RICCI_FIELDS(parameter, offset, extent, message)
void visit(auto& archive, Is<Contract::Dump> auto& value) RICCI_FIELDS(name, type, shape)
void visit(auto& archive, Is<Contract> auto& value) RICCI_FIELDS(conditions, index_ranges, checks, dumps)
void visit(auto& archive, Is<Plan::Table> auto& value) RICCI_FIELDS(type, count)
void visit(auto& archive, Is<Plan> auto& value) RICCI_FIELDS(contract, source, tables, temporaries, launches, calls)

void visit(auto& archive, Is<Tape::Step> auto& value)
  RICCI_FIELDS(op, type, operand_type, combine, number, result, operands, body)
void visit(auto& archive, Is<Tape::Array> auto& value)
  RICCI_FIELDS(kind, type, shape, source, part, domain, slots, steps, body, guard, targets, combine, last_reads)
void visit(auto& archive, Is<Tape> auto& value) RICCI_FIELDS(arrays, results)

void visit(auto& archive, Is<Prebuilt::Variant> auto& value)
  RICCI_FIELDS(specialisation, target, plan, tables, image, first_function)
void visit(auto& archive, Is<Prebuilt> auto& value) RICCI_FIELDS(signature, variants)
#undef RICCI_FIELDS
    // clang-format on

    template <class T>
    concept Plain = std::is_integral_v<T> || std::is_enum_v<T>;

// Numbers are stored as they lie in memory, since every target is little-endian.
class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string bytes;

 private:
  void put(const Plain auto& value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(const std::string_view& text) {
    put(std::uint64_t{text.size()});
    bytes += text;
  }
  void put(const std::optional<Op>& op) { (*this)(op.has_value(), op.value_or(Op::Add)); }
  template <class T>
  void put(const std::vector<T>& items) {
    put(std::uint64_t{items.size()});
    for (const T& item : items) put(item);
  }
  void put(const auto& record) { visit(*this, record); }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }

 private:
  void require(std::uint64_t count) const {
    if (count > rest_.size()) fail("a kernel that was built ahead of time is cut short: build it again");
  }
  std::string_view take(std::uint64_t count) {
    require(count);
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  std::uint64_t length() {
    std::uint64_t count = 0;
    get(count);
    require(count);
    return count;
  }

  void get(Plain auto& value) { std::memcpy(&value, take(sizeof value).data(), sizeof value); }
  void get(std::string& text) { text = take(length()); }
  void get(std::string_view& text) { text = take(length()); }
  void get(std::optional<Op>& op) {
    bool is_there = false;
    (*this)(is_there, op.emplace());
    if (!is_there) op.reset();
  }
  template <class T>
  void get(std::vector<T>& items) {
    items.resize(length());
    for (T& item : items) get(item);
  }
  void get(auto& record) { visit(*this, record); }

  std::string_view rest_;
};

}  // namespace

std::string serialise(const Prebuilt& kernel) {
  Writer writer{fmt::format("{}{}{}{}\n", signature_text, format, maker_text, version())};
  writer(kernel);
  return std::move(writer.bytes);
}

Prebuilt deserialise(std::string_view bytes) {
  const std::size_t end = bytes.find('\n');
  if (!bytes.starts_with(signature_text) || end == bytes.npos)
    fail("these bytes are not a kernel that 'ricci build' made");
  if (!bytes.starts_with(fmt::format("{}{}{}", signature_text, format, maker_text)))
    fail(
        "this kernel was built ahead of time in format {}, but the runtime is Ricci {} and reads format {}: "
        "build it again, or run with the release that built it",
        bytes.substr(signature_text.size(), end - signature_text.size()), version(), format);
  Prebuilt kernel;
  Reader(bytes.substr(end + 1))(kernel);
  return kernel;
}

}  // namespace ricci::runtime
