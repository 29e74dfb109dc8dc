// Nek5000's binary mesh format, in either byte order. It counts from 1, as the messages here do.
#include <bitset>
#include <charconv>
#include <limits>

#include "fem/byte_reader.hpp"
#include "fem/collective.hpp"
#include "fem/curves.hpp"
#include "fem/file_share.hpp"
#include "fem/mesh_formats.hpp"

namespace ricci::fem {
namespace {

using Kind = ZoneFacet::Kind;

constexpr std::array<int, 6> facet_of_face{2, 1, 3, 0, 4, 5};

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks(" \0", 2);
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

Kind kind_of(std::string_view code) {
  static const std::map<std::string_view, Kind> kinds{
      {"W", Kind::Wall},   {"v", Kind::Inlet},      {"V", Kind::Inlet},         {"O", Kind::Outlet},
      {"o", Kind::Outlet}, {"SYM", Kind::Symmetry}, {"ON", Kind::NormalOutlet}, {"on", Kind::NormalOutlet}};
  const auto found = kinds.find(code);
  return found == kinds.end() ? Kind::Labelled : found->second;
}

/// The converters from Gmsh and Exodus write a code that says nothing, and a number.
bool is_only_numbered(std::string_view code) { return code == "MSH" || code == "EXO"; }

/// What the file says of a facet's condition.
struct Marking {
  std::array<char, 4> letters{};
  int id = 0;  ///< 0 if it has none

  std::string code() const { return letters.data(); }
  auto operator<=>(const Marking&) const = default;
};

/// Of no kind yet, unless it is periodic.
struct Condition {
  ZoneFacet zone;
  Marking marking;
};

/// The file's own numbers are the labels where every facet has one, and each goes with one code.
void add_labelled_zones(Draft& draft, const std::vector<Condition>& conditions) {
  Mesh& mesh = draft.mesh;
  std::vector<Marking> markings(conditions.size());
  std::ranges::transform(conditions, markings.begin(), &Condition::marking);
  markings = distinct(draft.communicator, std::move(markings));
  std::map<int, std::string> codes;
  const bool are_numbered = std::ranges::all_of(markings, [&](const Marking& marking) {
    return marking.id > 0 && codes.try_emplace(marking.id, marking.code()).first->second == marking.code();
  });
  std::map<std::string, std::vector<std::size_t>> unnumbered;
  for (const Marking& marking : markings) {
    if (is_only_numbered(marking.code())) continue;
    if (are_numbered)
      mesh.boundary_names[marking.id] = marking.code();
    else
      unnumbered.try_emplace(marking.code());
  }
  for (const auto& [zone, marking] : conditions) {
    const auto alike = unnumbered.find(marking.code());
    if (alike != unnumbered.end()) alike->second.push_back(mesh.zones.size());
    mesh.zones.push_back(
        {kind_of(marking.code()), zone.element, zone.facet, alike == unnumbered.end() ? marking.id : 0});
  }
  for (const auto& [code, zones] : unnumbered) {
    const int label = add_boundary_name(draft, code);
    for (const std::size_t zone : zones) mesh.zones[zone].label = label;
  }
}

class Re2Parser {
 public:
  Re2Parser(std::string_view bytes, const std::string& name, const Communicator& communicator)
      : reader_(bytes, name), draft_{.name = name, .communicator = communicator} {}

  Mesh parse() {
    read_header();
    elements_ = reader_.pass_records("elements", count_, word_ * (1 + (mesh_.dimension << mesh_.dimension)));
    curves_ = pass_counted("curves");
    // The first field covers the fluid alone, and the second a solid too. Later ones must only be whole.
    for (int field = 0; fields_ ? field < *fields_ : field == 0 || !reader_.rest().empty(); ++field)
      if (const Records records = pass_counted("boundary facets"); field <= (has_solid_ ? 1 : 0))
        conditions_ = records;

    const FileShare share(
        draft_, {count_, [&](std::int64_t number) { return read_element(number); }, false, conditions_.count,
                 [&](std::int64_t record) { return read_condition(record).zone; }});
    curved_.resize(mesh_.size());
    share.for_each_record(
        curves_.count, [&](std::int64_t record) { return read_curved_element(record); },
        [&](std::int64_t record) { read_curve(record, share); });
    std::vector<Condition> conditions;
    share.for_each_record(
        conditions_.count, [&](std::int64_t record) { return read_condition(record).zone.element; },
        [&](std::int64_t record) {
          Condition condition = read_condition(record);
          const std::string code = condition.marking.code();
          if (!share.renumber(condition.zone) || code.empty() || code == "E") return;
          code == "P" ? mesh_.zones.push_back(condition.zone) : conditions.push_back(condition);
        });
    add_labelled_zones(draft_, conditions);

    require_upright(draft_);
    merge_vertices(draft_);
    const FacetTable facets = match_facets(draft_);
    join_periodic(draft_, facets, Hints::Advisory, [](std::size_t, int, int) { return true; });
    complete_boundary(draft_, facets);
    return finish(std::move(draft_));
  }

 private:
  /// A number in the text of the header.
  std::int64_t read_column(int width, std::string_view what, std::int64_t least, std::int64_t most) {
    const std::string_view text = trimmed(reader_.take(width, what));
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
      reader_.refuse("{} is '{}', which is no number", what, printable(text));
    return reader_.in_range(value, what, least, most);
  }

  void read_header() {
    const std::size_t size = reader_.rest().size();
    const std::string_view version = reader_.take(5, "the version");
    if (version < "#v001" || version > "#v004")
      reader_.refuse("the file starts with '{}', but a .re2 file starts with #v001 to #v004",
                     printable(version));
    word_ = version == "#v001" ? 4 : 8;
    const int width = version == "#v004" ? 16 : 9;
    count_ = read_column(width, "the count of elements", 1, most_elements);
    mesh_.dimension = static_cast<int>(read_column(3, "the dimension", 2, 3));
    has_solid_ = read_column(width, "the count of fluid elements", 0, count_) < count_;
    if (version == "#v004") fields_ = read_column(4, "the count of fields", 0, 9999);
    reader_.take(80 - (size - reader_.rest().size()), "the end of the header");

    const auto is_mark = [](float value) { return std::abs(value - 6.54321) < 1e-4; };
    auto mark = reader_.next<std::array<char, 4>>("the mark of the byte order");
    if (is_mark(std::bit_cast<float>(mark))) return;
    std::reverse(mark.begin(), mark.end());
    if (!is_mark(std::bit_cast<float>(mark))) reader_.refuse("the mark is not 6.54321 in either byte order");
    reader_.is_big_endian = true;
  }

  double read_real(std::string_view what) {
    return word_ == 4 ? reader_.next<float>(what) : reader_.next<double>(what);
  }

  std::int64_t whole(double value, std::string_view what, std::int64_t least, std::int64_t most) const {
    if (value != std::floor(value)) reader_.refuse("{} is {}, which is no whole number", what, value);
    return reader_.in_range(value, what, least, most);
  }

  std::int32_t read_integer(std::string_view what, std::int64_t least, std::int64_t most) {
    const double value = word_ == 4 ? reader_.next<std::int32_t>(what) : reader_.next<double>(what);
    return static_cast<std::int32_t>(whole(value, what, least, most));
  }

  Records pass_counted(std::string_view what) {
    const auto count =
        read_integer(fmt::format("the count of {}", what), 0, std::numeric_limits<std::int32_t>::max());
    return reader_.pass_records(what, count, 8 * word_);
  }

  Hexahedron read_element(std::int64_t number) {
    reader_.go_to(elements_, number);
    Hexahedron element{};
    reader_.take(word_, "an element's group");
    for (int axis = 0; axis < mesh_.dimension; ++axis)
      for (const int corner : std::span(tensor_corner).first(1 << mesh_.dimension))
        if (!std::isfinite(element.corners[corner][axis] = read_real("a coordinate")))
          reader_.refuse("a corner of element {} is not finite", number + 1);
    if (mesh_.dimension == 2) give_unit_depth(element);
    return element;
  }

  std::array<double, 5> read_parameters() {
    std::array<double, 5> parameters{};
    for (double& parameter : parameters) parameter = read_real("a parameter");
    return parameters;
  }

  std::int32_t read_curved_element(std::int64_t record) {
    reader_.go_to(curves_, record);
    return read_integer("a curved element", 1, count_) - 1;
  }

  void read_curve(std::int64_t record, const FileShare& share) {
    const bool is_flat = mesh_.dimension == 2;
    const std::int32_t number = read_curved_element(record), element = share.place_of(number);
    const int side = read_integer("a curved edge or face", 1, is_flat ? 4 : 12) - 1;
    const auto p = read_parameters();
    const std::string_view kind = reader_.take(word_, "the kind of a curve").substr(0, 1);
    const auto add = [&](auto& curves, const auto& curve, std::string_view what) {
      if (const std::string fault = fault_of(curve, mesh_.elements[element]); !fault.empty())
        reader_.refuse("{} {} of element {} {}", what, side + 1, number + 1, fault);
      const int part = kind == "s" ? 12 + side : side;
      if (curved_[element][part])
        reader_.refuse("{} {} of element {} is curved twice", what, side + 1, number + 1);
      curved_[element][part] = true;
      curves.push_back(curve);
    };
    if (kind == "C")
      add(mesh_.curved_edges, CurvedEdge{element, side, CurvedEdge::Arc{p[0]}}, "edge");
    else if (kind == "m")
      add(mesh_.curved_edges,
          CurvedEdge{element, side, CurvedEdge::Midpoint{{p[0], p[1], is_flat ? 0 : p[2]}}}, "edge");
    else if (kind == "s" && !is_flat && side < 6)
      add(mesh_.curved_facets,
          CurvedFacet{element, facet_of_face[side], CurvedFacet::Sphere{{p[0], p[1], p[2]}, p[3]}}, "face");
    else if (!trimmed(kind).empty())
      reader_.refuse(
          "side {} of element {} has a curve of kind '{}', but only an edge's C and m, and a hexahedron's "
          "face's s, can be read",
          side + 1, number + 1, printable(kind));
  }

  Condition read_condition(std::int64_t record) {
    reader_.go_to(conditions_, record);
    const int faces = 2 * mesh_.dimension;
    const auto element = read_integer("a boundary's element", 1, count_) - 1;
    const int facet = facet_of_face[read_integer("a boundary's face", 1, faces) - 1];
    auto p = read_parameters();
    const std::string code = printable(trimmed(reader_.take(word_, "a boundary's code").substr(0, 3)));
    Condition condition{{.element = element, .facet = facet}};
    std::ranges::copy(code, condition.marking.letters.begin());
    if (code == "P") {
      // A float cannot number a million elements, so such a file holds an integer in its place.
      if (word_ == 4 && count_ >= 1'000'000 && p[0] < 1)
        p[0] = std::bit_cast<std::int32_t>(static_cast<float>(p[0]));
      const auto partner = whole(p[0], "the periodic partner's element", 1, count_) - 1;
      const auto face = whole(p[1], "the periodic partner's face", 1, faces) - 1;
      condition.zone = {Kind::Periodic,     element, facet, 0, static_cast<std::int32_t>(partner),
                        facet_of_face[face]};
    } else if (p[4] >= 1 && p[4] <= std::numeric_limits<int>::max() && p[4] == std::floor(p[4])) {
      condition.marking.id = static_cast<int>(p[4]);
    }
    return condition;
  }

  ByteReader reader_;
  Draft draft_;
  Mesh& mesh_ = draft_.mesh;
  int word_ = 8;
  std::int64_t count_ = 0;
  Records elements_, curves_, conditions_;
  bool has_solid_ = false;
  std::optional<std::int64_t> fields_;       ///< only version 4 says how many
  std::vector<std::bitset<12 + 6>> curved_;  ///< which edges and faces of each element are
};

}  // namespace

Mesh parse_re2(std::string_view bytes, const std::string& name, const Communicator& communicator) {
  return Re2Parser(bytes, name, communicator).parse();
}

}  // namespace ricci::fem
