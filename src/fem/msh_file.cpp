// The syntax of Gmsh's formats 2.2, 4.1 and 4.2, as text or binary.
#include "fem/msh_file.hpp"

#include <charconv>
#include <limits>

#include "fem/byte_reader.hpp"
#include "fem/draft.hpp"
#include "fem/point.hpp"

namespace ricci::fem {
namespace {

constexpr std::int64_t largest_tag = std::numeric_limits<std::int64_t>::max() / 2;

struct CellType {
  int dimension, nodes;
  bool is_box = true;
};

/// For a type that cannot be read.
std::string name_of_type(int type, MshShapes readable) {
  // The first of each run of Gmsh's numbers that have one shape.
  static const std::map<int, std::string_view> shapes{{2, "triangle"},
                                                      {4, "tetrahedron"},
                                                      {6, "prism"},
                                                      {7, "pyramid"},
                                                      {9, "triangle"},
                                                      {11, "tetrahedron"},
                                                      {13, "prism"},
                                                      {14, "pyramid"},
                                                      {18, "prism"},
                                                      {19, "pyramid"},
                                                      {20, "triangle"},
                                                      {26, "line"},
                                                      {29, "tetrahedron"},
                                                      {34, "polygon"},
                                                      {35, "polyhedron"},
                                                      {36, "quadrilateral"},
                                                      {42, "triangle"},
                                                      {47, "quadrilateral"},
                                                      {52, "triangle"},
                                                      {57, "quadrilateral"},
                                                      {62, "line"},
                                                      {67, ""},
                                                      {71, "tetrahedron"},
                                                      {84, ""},
                                                      {90, "prism"},
                                                      {92, "hexahedron"},
                                                      {106, "prism"},
                                                      {118, "pyramid"},
                                                      {132, ""}};
  const std::string_view shape = type < 2 ? "" : std::prev(shapes.upper_bound(type))->second;
  if (shape.empty()) return fmt::format("of type {}", type);
  const bool is_too_high = shape == "line" || shape == "quadrilateral" || shape == "hexahedron" ||
                           (readable == MshShapes::Any && !shape.starts_with("poly"));
  return fmt::format("a {}{} (type {})", shape, is_too_high ? " of order 3 or more" : "", type);
}

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/// Reads numbers as text or as binary, and the lines that are text in either case.
class Scanner : public ByteReader {
 public:
  using ByteReader::ByteReader;

  /// Returns whether anything is left.
  bool skip_space() {
    skip_while([](char c) { return is_blank(c) || c == '\n'; });
    return !rest().empty();
  }

  /// What is left of the line, without the blanks at its ends.
  std::string_view line() {
    skip_while(is_blank);
    std::string_view text = skip_while([](char c) { return c != '\n'; });
    if (!rest().empty()) pass(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
  }

  std::string_view word(std::string_view what) {
    if (is_within_line_)
      skip_while(is_blank);
    else
      skip_space();
    const std::string_view text = skip_while([](char c) { return !is_blank(c) && c != '\n'; });
    if (text.empty()) refuse("the {} ends before {}", rest().empty() ? "file" : "line", what);
    return text;
  }

  template <class T>
  T written(std::string_view what) {
    const std::string_view text = word(what);
    const char* const end = text.data() + text.size();
    T value{};
    const auto result = std::from_chars(text.data() + (text[0] == '+' ? 1 : 0), end, value);
    if (result.ec != std::errc() || result.ptr != end)
      refuse("'{}' stands where {} should", printable(text), what);
    return value;
  }

  template <class T>
  T number(std::string_view what) {
    return is_binary ? next<T>(what) : written<T>(what);
  }

  /// In text the record must fill one line, so that a damaged one is blamed and not the next.
  void record(const auto& read) {
    if (is_binary) return read();
    skip_space();
    is_within_line_ = true;
    read();
    is_within_line_ = false;
    if (const std::string_view extra = line(); !extra.empty())
      refuse("the line goes on too long, with '{}'", printable(extra));
  }

  bool is_binary = false;

 private:
  std::string_view skip_while(const auto& holds) {
    const std::string_view text = rest();
    return take(std::find_if_not(text.begin(), text.end(), holds) - text.begin(), "");
  }

  bool is_within_line_ = false;
};

class MshParser {
 public:
  MshParser(std::string_view bytes, const std::string& name, MshShapes shapes)
      : in_(bytes, name), shapes_(shapes) {
    in_.counts_lines = true;
  }

  MshFile parse() {
    if (in_.rest().starts_with("\xEF\xBB\xBF")) in_.pass(3);
    while (in_.skip_space()) {
      const std::string_view heading = in_.line();
      if (!heading.starts_with('$')) continue;
      if (heading.find('\r') != std::string_view::npos)
        in_.refuse("lines end in CR alone, but must end in LF or CRLF");
      read_section(heading.substr(1));
    }
    if (version_ == 0)
      fail("{}: no line says $MeshFormat, so this is no Gmsh file of version 2 or later", in_.name());
    if (!has_elements_) in_.refuse("the file ends before $Elements");
    return std::move(file_);
  }

 private:
  void read_section(std::string_view name) {
    const std::string end = fmt::format("$End{}", name);
    const bool is_old = version_ == 2;
    if (name == "MeshFormat") {
      read_format();
    } else if (version_ != 0 && name == "PhysicalNames") {
      read_names();
    } else if (version_ > 2 && (name == "Entities" || name == "PartitionedEntities")) {
      read_entities(name != "Entities");
    } else if (version_ != 0 && (name == "Nodes" || name == "ParametricNodes")) {
      if (numbers_) in_.refuse("there is a second section of nodes");
      is_old ? read_node_list(name != "Nodes") : read_node_blocks();
    } else if (version_ != 0 && name == "Elements") {
      is_old ? read_element_list() : read_element_blocks();
      has_elements_ = true;
    } else if (version_ != 0 && name == "Periodic") {
      read_links();
    } else {
      const std::size_t length = in_.rest().find(end);
      if (length == std::string_view::npos)
        in_.refuse("${} starts, but the file ends before {}", printable(name), printable(end));
      in_.pass(length);
    }
    if (const std::string_view found = in_.word(end); found != end)
      in_.refuse("'{}' stands where {} should", printable(found), printable(end));
  }

  void read_format() {
    const std::string_view version = in_.word("the version");
    if (version == "2" || version.starts_with("2."))
      version_ = 2;
    else if (version == "4.1" || version == "4.2")
      version_ = version == "4.1" ? 41 : 42;
    else
      in_.refuse("the version is {}, but must be 2.2, 4.1 or 4.2: set Gmsh's Mesh.MshFileVersion",
                 printable(version));
    in_.is_binary = in_.in_range(in_.written<int>("the type of file"), "the type of file", 0, 1) == 1;
    const int bytes = in_.written<int>("the size of a number");
    if (!in_.is_binary) return;
    if (bytes != 8 && (bytes != 4 || version_ == 2))
      in_.refuse("the size of a number is {}, but must be 8", bytes);
    has_short_sizes_ = version_ == 2 || bytes == 4;
    in_.line();
    in_.counts_lines = false;
    const int one = in_.next<int>("the mark of the byte order");
    if (one != 1 && one != 1 << 24) in_.refuse("the mark is not 1 in either byte order");
    in_.is_big_endian ^= one != 1;
  }

  /// A count or a tag.
  std::int64_t read_size(std::string_view what) {
    const std::int64_t size =
        in_.is_binary && has_short_sizes_ ? in_.next<std::int32_t>(what) : in_.number<std::int64_t>(what);
    return in_.in_range(size, what, 0, largest_tag);
  }

  /// Of records that each hold at least so many numbers.
  std::int64_t checked(std::int64_t count, std::string_view what, int numbers_each) const {
    in_.require_records(what, count, numbers_each * (in_.is_binary ? 4 : 2));
    return count;
  }

  std::int64_t read_count(std::string_view what, int numbers_each) {
    return checked(read_size(fmt::format("the count of {}", what)), what, numbers_each);
  }

  /// Version 2 has it on a line of text even in a binary file.
  std::int64_t read_count_line(std::string_view what, int numbers_each) {
    const auto count = in_.written<std::int64_t>(fmt::format("the count of {}", what));
    in_.line();
    return checked(count, what, numbers_each);
  }

  int read_dimension() {
    return static_cast<int>(in_.in_range(in_.number<int>("a dimension"), "a dimension", 0, 3));
  }

  /// Its sign only gives an orientation.
  int unsigned_tag(int tag) const {
    constexpr int most = std::numeric_limits<int>::max();
    return std::abs(static_cast<int>(in_.in_range(tag, "a tag", -most, most)));
  }

  template <class T>
  void skip(std::int64_t count, std::string_view what) {
    for (; count > 0; --count) in_.number<T>(what);
  }

  void read_names() {
    for (auto left = read_count_line("physical names", 1); left > 0; --left) {
      const int dimension = in_.written<int>("a group's dimension");
      const int tag = unsigned_tag(in_.written<int>("a group's tag"));
      const std::string_view name = in_.line();
      if (name.size() < 2 || name.front() != '"' || name.back() != '"')
        in_.refuse("the name of group {} is not in double quotes", tag);
      if (name.size() > 2) file_.group_names[{dimension, tag}] = name.substr(1, name.size() - 2);
    }
  }

  void read_entities(bool are_partitioned) {
    if (are_partitioned) {
      read_size("the count of partitions");
      skip<int>(2 * read_count("ghost entities", 2), "a ghost entity");
    }
    std::array<std::int64_t, 4> counts{};
    for (auto& count : counts) count = read_count("entities", 5);
    for (int dimension = 0; dimension < 4; ++dimension)
      for (auto left = counts[dimension]; left > 0; --left) read_entity(dimension, are_partitioned);
  }

  void read_entity(int dimension, bool is_partitioned) {
    const MshFile::Key key{dimension, in_.number<int>("an entity's tag")};
    auto& [groups, parts, nodes] = file_.entities[key];
    MshFile::Key parent = key;
    if (is_partitioned) {
      parent = read_key();
      file_.entities[parent].parts.push_back(key);
      skip<int>(read_count("partitions", 1), "a partition");
    }
    skip<double>(dimension == 0 ? 3 : 6, "an entity's bounds");
    for (auto left = read_count("physical tags", 1); left > 0; --left)
      groups.push_back(unsigned_tag(in_.number<int>("a physical tag")));
    // A cut between partitions repeats the groups of what it cuts.
    if (parent.first != dimension) groups.clear();
    if (dimension == 0) return;
    for (auto left = read_count("bounding entities", 1); left > 0; --left)
      parts.emplace_back(dimension - 1, unsigned_tag(in_.number<int>("a bounding entity")));
    if (version_ == 42) skip<int>(2 * read_count("embedded entities", 2), "an embedded entity");
  }

  Point read_point() {
    Point point{};
    for (double& coordinate : point)
      if (!std::isfinite(coordinate = in_.number<double>("a coordinate")))
        in_.refuse("a coordinate is not finite");
    return point;
  }

  void keep_nodes(const std::vector<std::int64_t>& tags, const std::vector<Point>& points) {
    if (tags.size() > std::numeric_limits<std::int32_t>::max()) in_.refuse("there are 2^31 nodes or more");
    numbers_.emplace(tags);
    file_.nodes.resize(tags.size());
    std::vector<bool> is_defined(tags.size());
    for (std::size_t node = 0; node < tags.size(); ++node) {
      const std::int64_t place = (*numbers_)(tags[node]);
      if (is_defined[place]) in_.refuse("$Nodes has defined node {} twice", tags[node]);
      is_defined[place] = true;
      file_.nodes[place] = points[node];
    }
  }

  void read_node_list(bool is_parametric) {
    std::vector<std::int64_t> tags;
    std::vector<Point> points;
    for (auto left = read_count_line("nodes", 4); left > 0; --left)
      in_.record([&] {
        tags.push_back(read_size("a node's tag"));
        points.push_back(read_point());
        if (is_parametric) skip<double>(read_key().first % 3, "a node's parameter");
      });
    keep_nodes(tags, points);
  }

  MshFile::Key read_key() { return {read_dimension(), in_.number<int>("an entity's tag")}; }

  /// Calls `read_block`, which returns how many it read, for each block of a section.
  void read_blocks(std::string_view what, const auto& read_block) {
    std::int64_t blocks = read_count("blocks", 4), found = 0;
    const std::int64_t total = read_count(what, 2);
    read_size("the least tag");
    read_size("the greatest tag");
    for (; blocks > 0; --blocks) found += read_block();
    if (found != total)
      in_.refuse("the section has ended after {} {}, but it announced {}", found, what, total);
  }

  void read_node_blocks() {
    std::vector<std::int64_t> tags;
    std::vector<Point> points;
    std::vector<std::tuple<MshFile::Key, std::size_t, std::size_t>> blocks;
    read_blocks("nodes", [&] {
      const MshFile::Key key = read_key();
      const bool is_parametric = in_.number<int>("whether nodes are parametric") != 0;
      const std::int64_t count = read_count("nodes", 4);
      if (key.first < 3) blocks.emplace_back(key, tags.size(), count);
      for (std::int64_t node = 0; node < count; ++node) tags.push_back(read_size("a node's tag"));
      while (points.size() < tags.size())
        in_.record([&] {
          points.push_back(read_point());
          if (is_parametric) skip<double>(key.first, "a node's parameter");
        });
      return count;
    });
    keep_nodes(tags, points);
    for (const auto& [key, first, count] : blocks)
      for (const std::int64_t tag : std::span(tags).subspan(first, count))
        file_.entities[key].nodes.push_back(static_cast<std::int32_t>(place_of(tag)));
  }

  CellType type_of(int type, std::int64_t element) const {
    static const std::map<int, CellType> types{
        {15, {0, 1}},         {1, {1, 2}},          {8, {1, 3}},          {3, {2, 4}},
        {16, {2, 8}},         {10, {2, 9}},         {5, {3, 8}},          {17, {3, 20}},
        {12, {3, 27}},        {2, {2, 3, false}},   {9, {2, 6, false}},   {4, {3, 4, false}},
        {11, {3, 10, false}}, {6, {3, 6, false}},   {18, {3, 15, false}}, {13, {3, 18, false}},
        {7, {3, 5, false}},   {19, {3, 13, false}}, {14, {3, 14, false}}};
    const auto found = types.find(type);
    if (found != types.end() && (found->second.is_box || shapes_ == MshShapes::Any)) return found->second;
    const std::string message = in_.blame(fmt::format(
        "element {} is {}, but only {} of order 1 or 2 can be read", element, name_of_type(type, shapes_),
        shapes_ == MshShapes::Any ? "the seven usual shapes" : "quadrilaterals and hexahedra"));
    if (found != types.end()) throw OtherShapesError(message);
    throw Error(message);
  }

  std::int64_t place_of(std::int64_t node) const { return numbers_ ? (*numbers_)(node) : -1; }

  void read_cell(std::int64_t tag, int type, int entity, int physical) {
    const auto [dimension, count, is_box] = type_of(type, tag);
    file_.cells[dimension].push_back({tag, std::ssize(file_.cell_nodes), count, entity, physical});
    for (int corner = 0; corner < count; ++corner) {
      const std::int64_t node = read_size("a node of an element"), place = place_of(node);
      if (place < 0) in_.refuse("element {} has node {}, which $Nodes has not defined", tag, node);
      file_.cell_nodes.push_back(static_cast<std::int32_t>(place));
    }
  }

  /// In a binary file, runs of elements share their type and their count of tags.
  void read_element_list() {
    int type = 0;
    std::int64_t tag_count = 0, left_in_run = 0;
    for (auto left = read_count_line("elements", 2); left > 0; --left, --left_in_run)
      in_.record([&] {
        if (in_.is_binary && left_in_run == 0) {
          type = in_.number<int>("an element's type");
          left_in_run = in_.in_range(read_size("the length of a run"), "the length of a run", 1, left);
          tag_count = read_count("tags", 1);
        }
        const std::int64_t tag = read_size("an element's number");
        if (!in_.is_binary) {
          type = in_.number<int>("an element's type");
          tag_count = read_size("an element's count of tags");
        }
        const int physical = tag_count > 0 ? unsigned_tag(in_.number<int>("a physical tag")) : 0;
        const int entity = tag_count > 1 ? in_.number<int>("an entity's tag") : 0;
        skip<int>(tag_count - 2, "an element's tag");
        read_cell(tag, type, entity, physical);
      });
  }

  void read_element_blocks() {
    read_blocks("elements", [&] {
      const int entity = read_key().second, type = in_.number<int>("an element's type");
      const std::int64_t count = read_count("elements", 2);
      for (auto left = count; left > 0; --left)
        in_.record([&] { read_cell(read_size("an element's tag"), type, entity, 0); });
      return count;
    });
  }

  std::int64_t read_transformation_size() {
    if (version_ != 2) return read_count("entries of a transformation", 1);
    if (!in_.skip_space() || !in_.rest().starts_with("Affine")) return 0;
    in_.word("Affine");
    return 16;
  }

  void read_links() {
    const bool was_binary = in_.is_binary;
    if (version_ == 2) in_.is_binary = false;
    for (auto links = read_count("periodic links", 4); links > 0; --links) {
      const auto [dimension, entity] = read_key();
      auto& link =
          file_.links.emplace_back(MshFile::Link{dimension, entity, in_.number<int>("a master entity")});
      for (auto left = read_transformation_size(); left > 0; --left)
        link.transformation.push_back(in_.number<double>("a transformation"));
      for (auto left = read_count("periodic nodes", 2); left > 0; --left) {
        const std::int64_t own = place_of(read_size("a periodic node")),
                           master = place_of(read_size("a master node"));
        // Gmsh also lists the nodes of entities that it does not save.
        if (own >= 0 && master >= 0)
          link.pairs.push_back({static_cast<std::int32_t>(own), static_cast<std::int32_t>(master)});
      }
    }
    in_.is_binary = was_binary;
  }

  Scanner in_;
  MshShapes shapes_;
  MshFile file_;
  int version_ = 0;  ///< 2, 41 or 42, once it is known
  bool has_short_sizes_ = false;
  bool has_elements_ = false;
  std::optional<DenseNumbers> numbers_;
};

}  // namespace

bool MshFile::repeats(const Cell& previous, const Cell& cell) const {
  return previous.physical != cell.physical && std::ranges::equal(nodes_of(previous), nodes_of(cell));
}

std::vector<int> MshFile::groups_of(int dimension, const Cell& cell) const {
  if (cell.physical != 0) return {cell.physical};
  const auto entity = entities.find({dimension, cell.entity});
  return entity == entities.end() ? std::vector<int>{} : entity->second.groups;
}

MshFile parse_msh_file(std::string_view bytes, const std::string& name, MshShapes shapes) {
  return MshParser(bytes, name, shapes).parse();
}

}  // namespace ricci::fem
