#include "ricci/fem/expression.hpp"

#include <cmath>
#include <cstdio>

#include "fem/components.hpp"
#include "fem/words.hpp"
#include "ricci/module.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

// The text has a line of its own between brackets, so the compiler's columns are the user's.
constexpr int line_of_text = 2;
constexpr std::string_view before_text = "fn expression(x, y, z, nx, ny, nz) = f64((\n", after_text = R"(
))
import linalg
kernel probe(in at: f64[3,P], in normal: f64[3,P]) {
  for p < P { value = expression(at[0,p], at[1,p], at[2,p], normal[0,p], normal[1,p], normal[2,p]) }
}
kernel evaluate<C>(in at: f64[3,P], in normal: f64[3,P], out values: f64[C,P]) {
  for p < P { values[:,p] = expression(at[0,p], at[1,p], at[2,p], normal[0,p], normal[1,p], normal[2,p]) }
}
)";

std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
  return text;
}

}  // namespace

struct Expression::Contents {
  Contents(std::string its_text, std::string its_name)
      : text(on_one_line(std::move(its_text))), name(std::move(its_name)) {
    require_confined();
    const bool is_constant = !uses_normal && !mentions(text, {"x", "y", "z"});
    const Array value = compile_and_probe(is_constant ? 1 : 0);
    if (value.rank() > 2) refuse(0, "this must be a number, or one list of numbers");
    components = value.rank() == 2 ? static_cast<int>(value.shape()[1]) : 1;
    if (!is_constant) return;
    constant = value.to_vector<double>();
    for (const double number : *constant)
      if (!std::isfinite(number)) refuse(0, "this is not a finite number");
  }

  [[noreturn]] void refuse(std::size_t offset, std::string_view message) const {
    constexpr std::size_t reach = 100;
    const std::size_t first = offset - std::min(offset, reach);
    fail("{}, column {}: error: {}\n{}\n{:>{}}", name, offset + 1, message, text.substr(first, 2 * reach),
         '^', offset - first + 1);
  }

  /// With its own brackets paired, and no comment or string to hide one, the text cannot close ours.
  void require_confined() const {
    constexpr std::string_view opening = "([", closing = ")]", foreign("#\"{};\0", 6);
    if (text.find_first_not_of(' ') == text.npos) refuse(0, "the expression is empty");
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (foreign.find(text[at]) != foreign.npos) refuse(at, "this character has no place in an expression");
      if (text[at] == ',' && open.empty()) refuse(at, "expected an operator, found ','");
      if (opening.find(text[at]) != opening.npos) open.push_back(at);
      const std::size_t kind = closing.find(text[at]);
      if (kind == closing.npos) continue;
      if (open.empty() || text[open.back()] != opening[kind])
        refuse(at, fmt::format("this '{}' closes no '{}'", text[at], opening[kind]));
      open.pop_back();
    }
    if (!open.empty()) refuse(open.back(), fmt::format("this '{}' is never closed", text[open.back()]));
  }

  /// The value at so many points, which shows its shape even at none.
  Array compile_and_probe(std::int64_t points) try {
    const Module module = compile(fmt::format("{}{}{}", before_text, text, after_text), "<text>");
    kernel = module.kernel("evaluate");
    const Array origin = Array::zeros(Device("reference"), Type::F64, {3, points});
    return module.kernel("probe").dump({"value"})({{"at", origin}, {"normal", origin}});
  } catch (const Error& error) {
    refuse_as_compiler_did(error.what());
  }

  void evaluate(const View& points, const View& normals, const View& values) const try {
    kernel({{"at", points}, {"normal", normals}, {"values", values}});
    values.device().wait();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("<text>:") == std::string_view::npos) throw;
    refuse_as_compiler_did(error.what());
  }

  /// Speaks of the user's text, and not of the source around it.
  [[noreturn]] void refuse_as_compiler_did(const std::string& report) const {
    // The report may begin with a place in a function that the text calls.
    const std::size_t place = std::min(report.find("<text>:"), report.size());
    int line = 0, column = 0, length = 0;
    std::sscanf(report.c_str() + place, "<text>:%d:%d: %n", &line, &column, &length);
    if (line == line_of_text + 1) refuse(text.size(), "the expression ends too soon");

    constexpr std::string_view severity = "error: ", unclosed = "expected ')'";
    std::string message = report.substr(0, report.find('\n'));
    if (const std::size_t at = message.find(severity); at != message.npos)
      message.erase(0, at + severity.size());
    else if (length > 0)
      message.erase(0, place + length);
    if (message.starts_with(unclosed)) message.replace(0, unclosed.size(), "expected an operator");
    refuse(line == line_of_text ? column - 1 : 0, message);
  }

  std::string text, name;
  bool uses_normal = mentions(text, {"nx", "ny", "nz"});
  int components = 1;
  std::optional<std::vector<double>> constant;
  Kernel kernel;
};

Expression::Expression(std::string text, std::string name)
    : contents_(std::make_shared<const Contents>(std::move(text), std::move(name))) {}

const std::string& Expression::text() const { return contents_->text; }
const std::string& Expression::name() const { return contents_->name; }
int Expression::components() const { return contents_->components; }
bool Expression::uses_normal() const { return contents_->uses_normal; }
const std::optional<std::vector<double>>& Expression::constant() const { return contents_->constant; }

std::string Expression::text_of(double number) {
  // The language would read a long run of digits as an integer, which may not fit.
  constexpr double long_run = 1e15;
  return std::abs(number) < long_run ? fmt::format("{}", number) : fmt::format("{:.16e}", number);
}

Array Expression::operator()(const View& points, const std::optional<View>& normals) const {
  if (points.type() != Type::F64 || points.rank() == 0 || points.shape()[0] != 3)
    fail("points must be f64[3,...], not {}{}", name_of(points.type()), to_string(points.shape()));
  if (normals && normals->shape() != points.shape())
    fail("the normals have the shape {}, but the points {}", to_string(normals->shape()),
         to_string(points.shape()));
  if (uses_normal() && !normals) fail("{} uses nx, ny or nz, but only a boundary has a normal", name());

  const Device device = points.device();
  const std::int64_t count = points.size() / 3;
  const Array values(device, Type::F64, {components(), count});
  const auto flat = [&](const View& array) {
    return (array.is_packed() ? Array(array, nullptr) : Array(device, array)).reshape({3, count});
  };
  if (constant())
    View(*constant(), {components(), 1}).broadcast(values.shape()).copy_to(values);
  else
    contents_->evaluate(flat(points), flat(normals.value_or(points)), values);
  return values.reshape(with_components(components(), std::span(points.shape()).subspan(1)));
}

}  // namespace ricci::fem
