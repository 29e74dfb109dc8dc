// Every standard kernel but the probes, at n = 4 to 12 where it has such a size.
#pragma once

#include "example.hpp"
#include "fem/common.hpp"
#include "fem/copy_table.hpp"
#include "frontend/frontend.hpp"

namespace ricci::test {

struct StandardCase {
  std::string file, kernel;
  Sizes chosen;  ///< which name the case. `uniform` is no size: it makes the coefficients numbers
  Sizes implied;

  /// With real numbers, as whole ones make singular elements.
  Example example() const {
    Sizes sizes = chosen;
    sizes.insert(implied.begin(), implied.end());
    Example example = example_of(standard(file), kernel, sizes);
    for (int seed = 0; Data & data : example.arguments) {
      if (data.name == "starts")
        data.entries = {0, 1, 4};
      else if (is_integer(data.type))
        fill_indices(data, sizes);
      else if (!data.entries.empty())
        data.entries =
            fem::random_values(std::ssize(data.entries), ++seed, data.name == "inverse" ? 0.5 : -1);
    }
    if (sizes.contains("kind") || kernel == "interpolate") give_real_tables(example, sizes);
    if (sizes["uniform"] == 1)
      for (const char* name : {"h1", "h2"})
        example[name].entries[0] = 2, example[name].layout = Layout::Number;
    return example;
  }

  friend void PrintTo(const StandardCase& it, std::ostream* stream) {
    *stream << it.file << '_' << it.kernel;
    for (const auto& [name, value] : it.chosen) *stream << '_' << name << value;
  }

 private:
  static void fill_indices(Data& data, const Sizes& sizes) {
    const std::map<std::string, std::string> ends{
        {"elements", "E"}, {"copies", "Z"}, {"places", "Z"}, {"place", "G"}, {"sources", "M"}};
    const i64 end = sizes.at(ends.contains(data.name) ? ends.at(data.name) : "N");
    // No end is a multiple of 7, so none repeats until all have come.
    for (i64 place = 0; double& entry : data.entries) entry = static_cast<double>(++place * 7 % end);
  }

  /// Only `fem` binds these kernels, so their tables always have its symmetries.
  static void give_real_tables(Example& example, const Sizes& sizes) {
    const fem::Basis nodes = fem::Basis::gauss_lobatto(static_cast<int>(sizes.at("n"))),
                     rule = sizes.at("q") == nodes.size()
                                ? nodes
                                : fem::Basis::gauss(static_cast<int>(sizes.at("q")));
    const Doubles values = nodes.interpolation_to(rule.points).entries;
    const bool is_flat = sizes.at("m") == 1;
    const std::map<std::string, Doubles> tables{{"B", values},
                                                {"D", rule.derivative.entries},
                                                {"x", rule.points},
                                                {"weights", rule.weights},
                                                {"depth_B", is_flat ? Doubles{1} : values},
                                                {"depth_D", is_flat ? Doubles{0} : rule.derivative.entries},
                                                {"depth_weights", is_flat ? Doubles{1} : rule.weights}};
    for (Data& data : example.arguments)
      if (tables.contains(data.name)) data.entries = tables.at(data.name);
  }
};

/// The sizes of an element with q points of quadrature along an axis. `axes` names the four of its geometry's
/// data.
inline Sizes sizes_of_element(fem::ElementKind kind, i64 dimension, i64 n, i64 q, std::string_view axes) {
  const i64 m = dimension == 2 ? 1 : n, d = dimension == 2 ? 1 : q;
  const std::vector<Shape> shapes{{1, 1, 1, 7}, {1, 4, q, q}, {1, 1, 3, 8}, {3, 3, 3, 3}, {7, d, q, q}};
  Sizes sizes{{"m", m}, {"d", d}, {"q", q}, {"F", 1}, {"C", 2}, {"E", 3}, {"N", 1009}};
  for (int axis = 0; axis < 4; ++axis) sizes[{axes[axis]}] = shapes[static_cast<int>(kind)][axis];
  return sizes;
}

/// `turn` picks the form, so that some dozens of cases meet each of its options in many combinations.
inline StandardCase assembled_case(fem::ElementKind kind, i64 dimension, i64 n, i64 task, i64 turn) {
  const i64 terms = 1 + turn % 3, atomics = turn % 5 / 3, q = turn % 4 < 2 ? n : n + 1;
  // As patch_for() has them on a GPU.
  const auto [columns, rows, layers] = dimension == 2
                                           ? (n == 4 ? fem::PatchShape{4, 4, 1} : fem::PatchShape{1, 1, 1})
                                       : terms == 2 && n <= 6   ? fem::PatchShape{1, 1, n == 4 ? 3 : 2}
                                       : q == 4 && atomics == 0 ? fem::PatchShape{2, 2, 2}
                                                                : fem::PatchShape{1, 1, 1};
  Sizes sizes = sizes_of_element(kind, dimension, n, q, "PQRT");
  const i64 Z = layers * (sizes["m"] - 1) + 1, Y = rows * (n - 1) + 1, X = columns * (n - 1) + 1;
  sizes.insert({{"columns", columns},
                {"rows", rows},
                {"layers", layers},
                {"collocated", q == n ? 1 : 0},
                {"S", atomics == 1 ? 0 : Z * Y * X - std::max<i64>(Z - 2, 1) * (Y - 2) * (X - 2)},
                {"M", atomics * sizes["N"]}});
  return {"assembled",
          "apply",
          {{"kind", static_cast<int>(kind)},
           {"m", sizes["m"]},
           {"n", n},
           {"q", q},
           {"task", task},
           {"terms", terms},
           {"atomics", atomics},
           {"uniform", turn % 7 < 4 ? 1 : 0}},
          sizes};
}

inline void add_cases_on_elements(std::vector<StandardCase>& all, const std::string& file,
                                  const std::string& kernel, i64 n) {
  using fem::ElementKind;
  if (kernel == "interpolate")
    return all.push_back(
        {file, kernel, {{"n", n}}, sizes_of_element(ElementKind::Stored, 3, n, n + 1, "PQRT")});
  if (kernel != "helmholtz_class" && kernel != "apply") {
    // In dg, n counts all of an element's nodes.
    const bool is_dense = file == "dg";
    return all.push_back({file,
                          kernel,
                          {{"n", is_dense ? 7 * n - 24 : n}},
                          {{"m", 3 * n / 2}, {"b", 3}, {"F", 1}, {"E", is_dense ? 70 : 3}, {"C", 1}}});
  }
  // The sixth is the one kind of two dimensions.
  for (i64 which = 0; which < 6; ++which) {
    const ElementKind kind = which == 5 ? ElementKind::Extruded : fem::element_kinds[which];
    const i64 dimension = which == 5 ? 2 : 3;
    if (kernel == "helmholtz_class") {
      const Sizes sizes = sizes_of_element(kind, dimension, n, n, "PQRS");
      all.push_back(
          {file, kernel, {{"kind", static_cast<int>(kind)}, {"m", sizes.at("m")}, {"n", n}}, sizes});
    } else {
      // The diagonal, which is taken once, has one kind at each size.
      for (i64 task = 0; task < (n % 6 == which ? 3 : 2); ++task)
        all.push_back(assembled_case(kind, dimension, n, task, 13 * n + 5 * which + 2 * task));
    }
  }
}

inline void add_cases_on_vectors(std::vector<StandardCase>& all, const std::string& file,
                                 const runtime::Signature& kernel) {
  using fem::CopyTable;
  const auto has = [&](std::string_view name) {
    return std::ranges::count(kernel.sizes, name, &runtime::Signature::Size::name) > 0;
  };
  Sizes sizes{{"R", CopyTable::block_rows},
              {"S", CopyTable::block_lines},
              {"T", CopyTable::line_slots},
              {"L", CopyTable::block_slots},
              {"B", 2},
              {"K", 4},
              {"H", 5},
              {"G", 1009},
              {"M", 1009},
              {"N", 1009},
              {"V", 1009},
              {"P", 1500},
              {"Z", 1501}};
  // `starts` always splits four rows in two.
  const bool unpacks = kernel.name == "unpack_shared";
  if (kernel.name == "pack_shared") sizes["M"] = 2;
  if (unpacks) sizes["K"] = 2, sizes["C"] = 4;
  for (i64 components = 1; components <= (has("F") ? 3 : 1); components += 2)
    for (i64 combine = 0; combine < (unpacks ? 5 : has("combine") ? 4 : 1); ++combine) {
      all.push_back({file, kernel.name, {{"F", components}}, sizes});
      if (has("combine")) all.back().chosen["combine"] = combine;
    }
}

inline std::vector<StandardCase> standard_cases() {
  std::vector<StandardCase> all;
  for (const char* file : {"helmholtz", "neko", "dg", "assembled", "cg", "gather_scatter", "halo", "grid"}) {
    const auto text = frontend::Module::standard(file);
    for (const runtime::Signature& kernel : text.kernels())
      if (std::ranges::count(kernel.sizes, "n", &runtime::Signature::Size::name) == 0)
        add_cases_on_vectors(all, file, kernel);
      else
        for (i64 n = 4; n <= 12; ++n) add_cases_on_elements(all, file, kernel.name, n);
  }
  return all;
}

}  // namespace ricci::test
