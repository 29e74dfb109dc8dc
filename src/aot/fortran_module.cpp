// The typed Fortran procedures of a library, as calls of the module ricci_runtime.
#include <fmt/ranges.h>

#include "aot/library.hpp"
#include "runtime/request.hpp"

namespace ricci::aot {
namespace {

using namespace runtime;
using Passing = Interface::Passing;
using Lines = std::vector<std::string>;

/// The most axes of the arrays that ricci_arg takes.
constexpr std::size_t most_axes = 7;
/// With every item of a list on a line of its own, the longest names fit in 132 columns.
constexpr std::string_view next_item = ", &\n      ";

/// All that the subroutines name for themselves.
constexpr std::string_view reserved =
    "handle stream stat errmsg args device outcome open_kernel c_bool c_double c_float c_int c_int32_t "
    "c_int64_t c_ptr c_float_complex c_double_complex "
    "ricci_arg ricci_arg_t ricci_type_arg ricci_view ricci_view_t ricci_order_t ricci_stream_t "
    "ricci_device_t "
    "ricci_prebuilt_device ricci_c_stream ricci_free ricci_check ricci_ok ricci_bind ricci_call "
    "ricci_bool ricci_i32 ricci_i64 ricci_u32 ricci_u64 ricci_f32 ricci_f64 ricci_c64 ricci_c128";

std::string_view fortran_type(Type type) {
  if (is_complex(type)) return type == Type::C64 ? "complex(c_float_complex)" : "complex(c_double_complex)";
  if (is_float(type)) return type == Type::F32 ? "real(c_float)" : "real(c_double)";
  return type == Type::Bool  ? "logical(c_bool)"
         : type == Type::I32 ? "integer(c_int32_t)"
                             : "integer(c_int64_t)";
}

/// The parts of the subroutine that binds a kernel, or of the one that calls it.
struct Subroutine {
  Lines dummies{"handle"};
  std::string declarations, statements;
  int count = 0;

  void declare(std::string_view type, const std::string& dummy, std::string_view axes = "") {
    dummies.push_back(dummy);
    declarations += fmt::format("    {} :: {}{}\n", type, dummy, axes);
  }
  void pass(std::string_view name, const Lines& values, std::string_view maker = "ricci_arg") {
    const std::string list = fmt::format("{}", fmt::join(values, ", "));
    const std::string start = fmt::format("    args({}) = {}('{}'", ++count, maker, name);
    statements += start.size() + list.size() < 120
                      ? fmt::format("{}, {})\n", start, list)
                      : fmt::format("{}{}{})\n", start, next_item, fmt::join(values, next_item));
  }
};

class Writer {
 public:
  Writer(const std::string& module, const Member& member, const Interface& interface)
      : member_(member), interface_(interface) {
    names_.claim(module);
    for (const char* suffix : {"_t", "_bind", "_call"}) names_.claim(interface.stem + suffix);
    for (const Parameter& parameter : member.signature.parameters)
      dummies_.push_back(names_.claim(parameter.name));
    for (std::size_t size = 0; size < member.signature.sizes.size(); ++size) {
      if (is_an_extent(size)) continue;
      const std::string& name = member.signature.sizes[size].name;
      Subroutine& subroutine = member.is_bound(size) ? bind_ : call_;
      subroutine.declare("integer, intent(in)", names_.claim(name));
      subroutine.pass(name, {subroutine.dummies.back()});
    }
    for (std::size_t type = 0; type < interface.first.types.size(); ++type)
      bind_.pass(member.signature.type_variables[type],
                 {fmt::format("ricci_{}", name_of(interface.first.types[type]))}, "ricci_type_arg");
    for (std::size_t index = 0; index < dummies_.size(); ++index) add_parameter(index);
  }

  std::string text() const {
    return fmt::format(R"(
  subroutine {stem}_bind({bind_dummies}, stat, errmsg)
    type({stem}_t), intent(inout) :: handle
{bind_declarations}    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(ricci_arg_t), target :: args({bind_count})
    integer(c_int) :: outcome
    interface
      integer(c_int) function open_kernel(kernel) bind(c, name='{kernel}_open')
        import :: c_int, c_ptr
        type(c_ptr), intent(out) :: kernel
      end function
    end interface
{bind}    call ricci_free(handle%kernel)
    outcome = open_kernel(handle%kernel%handle)
    call ricci_check(outcome, stat, errmsg)
    if (outcome == ricci_ok) call ricci_bind(handle%kernel, args, stat, errmsg)
  end subroutine

  subroutine {stem}_call({call_dummies}, stream, stat, errmsg)
    type({stem}_t), intent(in) :: handle
{call_declarations}    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(ricci_arg_t), target :: args({call_count})
    type(ricci_device_t) :: device
    interface
      type(c_ptr) function ricci_prebuilt_device(stream) bind(c)
        import :: c_ptr
        type(c_ptr), value :: stream
      end function
    end interface
    device%handle = ricci_prebuilt_device(ricci_c_stream(stream))
{call}    call ricci_call(handle%kernel, args, stream, stat, errmsg)
  end subroutine

  subroutine {stem}_free(handle)
    type({stem}_t), intent(inout) :: handle
    call ricci_free(handle%kernel)
  end subroutine
)",
                       fmt::arg("stem", interface_.stem), fmt::arg("kernel", member_.stem),
                       fmt::arg("bind_dummies", fmt::join(bind_.dummies, next_item)),
                       fmt::arg("bind_declarations", bind_.declarations), fmt::arg("bind_count", bind_.count),
                       fmt::arg("bind", bind_.statements),
                       fmt::arg("call_dummies", fmt::join(call_.dummies, next_item)),
                       fmt::arg("call_declarations", call_.declarations), fmt::arg("call_count", call_.count),
                       fmt::arg("call", call_.statements));
  }

 private:
  /// Whether some array brings the size with it.
  bool is_an_extent(std::size_t size) const {
    for (std::size_t index = 0; index < dummies_.size(); ++index) {
      const Parameter& parameter = member_.signature.parameters[index];
      if (interface_.passing_of(parameter, index) == Passing::Number) continue;
      for (const auto& [terms] : parameter.shape)
        if (terms.size() == 1 && terms[0].op == Op::Size && terms[0].value == static_cast<i64>(size))
          return true;
    }
    return false;
  }

  /// Fortran has no array of its own for these.
  bool takes_view(std::size_t index) const {
    const Parameter& parameter = member_.signature.parameters[index];
    return interface_.passing_of(parameter, index) == Passing::Stack || parameter.shape.size() > most_axes ||
           is_unsigned(interface_.type_of(parameter));
  }

  void add_parameter(std::size_t index) {
    const Parameter& parameter = member_.signature.parameters[index];
    const ArgumentForm& form = interface_.first.forms[index];
    Subroutine& subroutine = is_copied(parameter) ? bind_ : call_;
    const Type type = interface_.type_of(parameter);
    const std::size_t owner = form.same_as >= 0 ? form.same_as : index;
    const std::string& dummy = dummies_[owner];
    const bool is_number = interface_.passing_of(parameter, index) == Passing::Number;
    if (is_number || takes_view(owner)) {
      const std::string_view declared = !is_number           ? "type(ricci_view_t)"
                                        : type == Type::Bool ? "logical"
                                                             : fortran_type(type);
      if (owner == index) subroutine.declare(fmt::format("{}, intent(in)", declared), dummy);
      return subroutine.pass(parameter.name, {dummy});
    }

    const std::size_t rank = parameter.shape.size();
    if (owner == index)
      subroutine.declare(
          fmt::format("{}, intent({}), target", fortran_type(type), parameter.is_written() ? "inout" : "in"),
          dummy, rank == 0 ? "" : fmt::format("({})", fmt::join(Lines(rank, ":"), ",")));
    Lines values{dummy};
    if (!is_copied(parameter)) values.emplace_back("device");
    if (parameter.role == Role::Const && rank > 1) {
      subroutine.declare("type(ricci_order_t), intent(in)", names_.claim(dummy + "_order"));
      values.push_back("order=" + subroutine.dummies.back());
    }
    if (form.index_base != 0) values.emplace_back("one_based=.true.");
    // To ricci_arg a scalar is a number.
    subroutine.pass(parameter.name, rank > 0 ? values : Lines{fmt::format("ricci_view({}, device)", dummy)});
  }

  const Member& member_;
  const Interface& interface_;
  Names names_{longest_identifier, reserved};
  Lines dummies_;
  Subroutine bind_, call_;
};

std::string specification_of(const Member& member) {
  constexpr std::size_t longest_comment = 120;
  std::string text = "\n";
  for (const std::string& line : member.summary())
    text += fmt::format("  ! {}\n", line.substr(0, longest_comment));
  for (const Interface& interface : member.interfaces)
    text += fmt::format("  type :: {}_t\n    type(ricci_kernel_t) :: kernel\n  end type\n", interface.stem);
  if (member.interfaces.size() == 1) return text;
  for (const char* action : {"bind", "call", "free"}) {
    text += fmt::format("  interface {}_{}\n", member.stem, action);
    for (const Interface& interface : member.interfaces)
      text += fmt::format("    module procedure {}_{}\n", interface.stem, action);
    text += "  end interface\n";
  }
  return text;
}

}  // namespace

std::string fortran_module(const Library& library) {
  std::string specifications, procedures;
  for (const Member& member : library.members) {
    specifications += specification_of(member);
    for (const Interface& interface : member.interfaces)
      procedures += Writer(library.name, member, interface).text();
  }
  return fmt::format(R"(! Written by `ricci build`. It includes all of the module ricci_runtime.
!
! The axes of an array are the kernel's in reverse, but for a const one whose order says otherwise. Binding copies
! arrays from the host. Those of a call lie on its stream's device, or on the host if it has no stream.
module {}
  use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_float, c_int, c_int32_t, c_int64_t, c_ptr, &
                                         c_float_complex, c_double_complex
  use ricci_runtime
  implicit none
  private :: c_bool, c_double, c_float, c_int, c_int32_t, c_int64_t, c_ptr, c_float_complex, c_double_complex
{}
contains
{}
end module
)",
                     library.name, specifications, procedures);
}

}  // namespace ricci::aot
