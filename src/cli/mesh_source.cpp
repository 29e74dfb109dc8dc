#include "cli/mesh_source.hpp"

#include <charconv>
#include <optional>

#include "support/fail.hpp"

namespace ricci::cli {
namespace {

template <class T>
std::optional<T> number_in(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// What stands before the first `mark`, and what after it, if it is there.
std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + 1)};
}

/// Empty unless the text is numbers with an x between them.
std::vector<int> cells_in(std::optional<std::string_view> text) {
  std::vector<int> cells;
  while (text) {
    const auto [first, rest] = cut(*text, 'x');
    const auto count = number_in<int>(first);
    if (!count) return {};
    cells.push_back(*count);
    text = rest;
  }
  return cells;
}

fem::Mesh kershaw(std::string_view shape, std::string_view sizes, std::string_view option) {
  const std::vector<int> cells = cells_in(sizes);
  if (cells.size() != 3) fail("Kershaw's mesh is written as kershaw:6x6x6, not {}", shape);
  const auto [key, value] = cut(option, '=');
  const auto epsilon = number_in<double>(value.value_or(""));
  if (key != "epsilon" || !epsilon)
    fail("Kershaw's mesh takes an option such as epsilon=0.3, not {}", option);
  return fem::kershaw({cells[0], cells[1], cells[2]}, *epsilon);
}

fem::Mesh box(std::string_view shape, std::string_view sizes, std::string_view option) {
  const std::vector<int> cells = cells_in(sizes);
  if (cells.size() != 2 && cells.size() != 3) fail("a box is written as box:4x4x4 or box:4x4, not {}", shape);
  const auto [key, value] = cut(option, '=');
  const std::string_view axes = std::string_view("xyz").substr(0, cells.size()), chosen = value.value_or("?");
  if (key != "periodic" || chosen.find_first_not_of(axes) != std::string_view::npos)
    fail("this box takes periodic={}, or some of those axes, not {}", axes, option);
  const auto has = [&](char axis) { return chosen.find(axis) != std::string_view::npos; };
  const bool is_regular = shape.starts_with("box");
  if (cells.size() == 2)
    return (is_regular ? fem::rectangle : fem::distorted_rectangle)({cells[0], cells[1]},
                                                                    {has('x'), has('y')});
  return (is_regular ? fem::box : fem::distorted_box)({cells[0], cells[1], cells[2]},
                                                      {has('x'), has('y'), has('z')});
}

std::optional<fem::Mesh> generated(const std::string& name) {
  if (name == "demo") return fem::demo_mesh();
  const auto [shape, option] = cut(name, ',');
  const auto [kind, sizes] = cut(shape, ':');
  if (kind == "kershaw") return kershaw(shape, sizes.value_or("6x6x6"), option.value_or("epsilon=0.3"));
  if (kind == "box" || kind == "distorted")
    return box(shape, sizes.value_or("4x4x4"), option.value_or("periodic="));
  return std::nullopt;
}

}  // namespace

fem::Mesh load_mesh(const std::string& name, const Communicator& communicator) {
  std::optional<fem::Mesh> whole = generated(name);
  if (!whole) return fem::read_mesh(name, communicator);
  return communicator.size() == 1 ? std::move(*whole) : fem::part_of(*whole, communicator);
}

}  // namespace ricci::cli
