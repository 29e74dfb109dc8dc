#include "ricci/fem/form.hpp"

#include <fmt/core.h>

#include <mutex>

#include "forms/integral_kernels.hpp"
#include "ricci/module.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using forms::FieldData;
using forms::Supply;
using forms::Writer;

bool are_alike(const Field& a, const Field& b) {
  const Array &own = a.space.dofs(), &other = b.space.dofs();
  return a.components == b.components && a.space.size() == b.space.size() &&
         a.space.element() == b.space.element() &&
         std::equal(own.data<const std::int32_t>(), own.data<const std::int32_t>() + own.size(),
                    other.data<const std::int32_t>());
}

void check(const LagrangeMesh& mesh, const FormDescription& form, const FormOptions& options) {
  const auto check_field = [&](const Field& field, std::string_view name) {
    constexpr int most_components = 81;
    if (!field.space.mesh().has_cells_of(mesh)) fail("{} lies on another mesh than the form", name);
    if (field.components < 1 || field.components > most_components)
      fail("{} must have 1 to {} components, not {}", name, most_components, field.components);
  };
  if (form.test) check_field(*form.test, "the test function");
  if (form.unknown) check_field(*form.unknown, "the unknown");
  for (int k = 0; const Field& field : form.coefficients)
    check_field(field, fmt::format("coefficient {}", k++));
  if (form.constants < 0) fail("a form cannot have {} constants", form.constants);
  if (options.points_per_launch < 0) fail("points_per_launch cannot be {}", options.points_per_launch);
  if (options.cells_per_patch < 0 || options.cells_per_patch > 256)
    fail("cells_per_patch must be from 0 to 256, not {}", options.cells_per_patch);
  for (const Integral& integral : form.integrals)
    if (!integral.integrand) fail("an integral has no integrand");
  if (form.dirichlet.empty()) return;
  if (!form.test || (form.unknown && !are_alike(*form.test, *form.unknown)))
    fail("Dirichlet entries need a test function, and an unknown of the same field if there is one");
  const std::int64_t size = form.test->space.size() * form.test->components;
  for (const std::int64_t entry : form.dirichlet)
    if (entry < 0 || entry >= size)
      fail("the Dirichlet entry {} is not among the {} of a vector", entry, size);
}

/// The mesh's points by the dofs of a space with its element, which saves kernels an array of indices. None
/// if the space joins points that lie apart.
std::optional<Array> coordinates_by(const LagrangeSpace& space) {
  const LagrangeMesh& mesh = space.mesh();
  if (space.element() != mesh.element() || space.size() > mesh.coordinates().shape()[0]) return std::nullopt;
  const std::int64_t dimension = mesh.dimension();
  const Array result = Array::zeros(Device::host(), Type::F64, {space.size(), dimension});
  const auto *const dofs = space.dofs().data<const std::int32_t>(), *const points =
                                                                        mesh.cells()
                                                                            .data<const std::int32_t>();
  std::vector<std::int32_t> point_of(space.size(), -1);
  for (std::int64_t place = 0, count = space.dofs().size(); place < count; ++place) {
    std::int32_t& point = point_of[dofs[place]];
    if (point < 0)
      std::copy_n(mesh.coordinates().data<const double>() + (point = points[place]) * dimension, dimension,
                  result.data<double>() + dofs[place] * dimension);
    if (point != points[place]) return std::nullopt;
  }
  return result;
}

struct Launch {
  std::string source;  ///< none if it is that of the launch before
  Kernel kernel;
  std::map<std::string, Supply> supplies;
  bool is_on_cells = false;
};
using Launches = std::vector<Launch>;

struct Call {
  std::vector<View> vectors;  ///< by FieldNumber
  std::span<const double> constants;
  View result;
};

std::vector<Argument> arguments_of(const std::map<std::string, Array>& arrays) {
  std::vector<Argument> arguments;
  for (const auto& [name, array] : arrays) arguments.emplace_back(name, array);
  return arguments;
}

std::vector<Argument> without_blanks(std::vector<Argument> arguments) {
  std::erase_if(arguments, [](const Argument& argument) {
    const auto* array = std::get_if<View>(&argument.value);
    return array != nullptr && array->data() == nullptr;
  });
  return arguments;
}

Shape shape_of(const FieldData& field) {
  return field.components > 1 ? Shape{field.size, field.components} : Shape{field.size};
}

}  // namespace

class WeakForm::State {
 public:
  State(const LagrangeMesh& mesh, FormDescription form, Device device, FormOptions options)
      : form(std::move(form)), device(device), options_(options) {
    check(mesh, this->form, options_);
    describe_fields(mesh);
    for (const Integral& integral : this->form.integrals)
      integrals_.push_back(std::make_unique<forms::IntegralData>(mesh, this->form, integral));
    if (!test_) total_ = Array(device, Type::F64, {1});
  }

  const Launches& launches(FormTask task, const std::string& recipe) {
    const std::lock_guard lock(mutex_);
    if (!launches_.contains({task, ""})) launches_.emplace(std::pair(task, ""), plan(task));
    if (const auto known = launches_.find({task, recipe}); known != launches_.end()) return known->second;
    Launches launches = launches_.at({task, ""});
    for (Launch& launch : launches)
      if (launch.is_on_cells) launch.kernel = launch.kernel.with_recipe(recipe);
    return launches_[{task, recipe}] = std::move(launches);
  }

  void run(const Launches& launches, const View& u, const View& du, const View& result, const FormData& data,
           OnStream stream) {
    if (!test_) fail("a form without a test function has only a value");
    if (result.is_read_only()) fail("the result is read-only");
    execute(launches, u, du, checked(result, *test_, "the result"), data, stream);
  }

  double value(const Launches& launches, const View& u, const FormData& data, OnStream stream) {
    if (test_) fail("a form with a test function has a residual, and no value");
    execute(launches, u, {}, total_, data, stream);
    stream.value_or(device.stream()).wait();
    return total_.to_vector<double>().front();
  }

  /// Those of a call, but with no entries behind the caller's vectors.
  std::vector<Argument> trial_arguments(const Launch& launch) const {
    const auto blank = [&](const Shape& shape) { return View(nullptr, Type::F64, shape).on(device); };
    Call call{.result = blank(test_ ? shape_of(*test_) : Shape{1})};
    for (const std::optional<FieldData>& field : fields_)
      call.vectors.push_back(field ? blank(shape_of(*field)) : View());
    call.vectors[forms::Coordinates] = coordinates_;
    const std::vector<double> constants(form.constants, 1.0);
    call.constants = constants;
    return arguments_for(launch, call);
  }

  const FormDescription form;
  const Device device;

 private:
  void describe_fields(const LagrangeMesh& mesh) {
    fields_.resize(forms::FirstCoefficient);
    if (form.test) test_ = forms::data_of(*form.test, "w");
    if (form.unknown) {
      fields_[forms::Unknown] = forms::data_of(*form.unknown, "u");
      fields_[forms::Direction] = forms::data_of(*form.unknown, "du");
    }
    for (int k = 0; const Field& field : form.coefficients)
      fields_.emplace_back(forms::data_of(field, fmt::format("coefficient{}", k++)));

    const std::optional<Field>& main = form.test ? form.test : form.unknown;
    const std::optional<Array> renumbered = main ? coordinates_by(main->space) : std::nullopt;
    coordinates_ = renumbered.value_or(mesh.coordinates()).to(device);
    fields_[forms::Coordinates] = FieldData{mesh.element(), renumbered ? main->space.dofs() : mesh.cells(),
                                            mesh.dimension(), coordinates_.shape()[0], "x"};
  }

  Launches plan(FormTask task) {
    if (task != FormTask::Residual && !(form.test && form.unknown))
      fail("a form without a test function or an unknown has no Jacobian");
    if (task == FormTask::Diagonal && !are_alike(*form.test, *form.unknown))
      fail("a diagonal needs a test function and an unknown of the same field");
    Launches launches;
    const auto add = [&](const Writer& writer) {
      const std::string text = writer.text(std::to_string(launches.size()));
      launches.push_back(
          {text, compile(text, "<weak form>").kernel().bind(arguments_of(writer.fixed)), writer.supplies});
    };
    const bool has_dirichlet = !form.dirichlet.empty();
    if (has_dirichlet && task == FormTask::Action) add(masking());

    bool is_started = false;
    for (const auto& integral : integrals_) {
      const forms::IntegralKernels kernels =
          kernels_of(*integral, {fields_, test_, task, options_, device}, !is_started);
      if (kernels.launches.empty()) continue;
      if (!std::exchange(is_started, true) && kernels.dofs_to_clear > 0)
        add(clearing(entries_of(kernels.dofs_to_clear)));
      // Launches that differ only in their tables share their indices.
      Launch untabled;
      for (std::string previous; const Writer& writer : kernels.launches) {
        if (std::exchange(previous, writer.text()) != writer.text()) {
          add(writer);
          untabled = launches.back();
        } else {
          launches.push_back({"", {}, untabled.supplies});
        }
        launches.back().kernel = untabled.kernel.bind(arguments_of(writer.tables));
        launches.back().is_on_cells = true;
      }
      if (kernels.finish) add(*kernels.finish);
    }
    if (!is_started) add(clearing(flat_shape()[0]));
    if (has_dirichlet) add(holding(task));
    return launches;
  }

  // These take vectors as flat.

  std::int64_t entries_of(std::int64_t dofs) const { return dofs * (test_ ? test_->components : 1); }
  Shape flat_shape() const { return {entries_of(test_ ? test_->size : 1)}; }

  static Writer clearing(std::int64_t entries) {
    Writer out("clear");
    out.line(out.parameter("out", "w", "f64[N]", {.kind = Supply::Kind::Result, .shape = {entries}}) +
             " = 0");
    return out;
  }

  Writer with_dirichlet(std::string name, FormTask task) const {
    Writer out(std::move(name));
    out.indices("held", Array(Device::host(), View(form.dirichlet)), "H");
    if (task == FormTask::Action)
      out.parameter("in", "du", "f64[N]", {Supply::Kind::Field, forms::Direction, 0, flat_shape()});
    return out;
  }

  Writer masking() {
    Writer out = with_dirichlet("mask", FormTask::Action);
    masked_ = Array(device, Type::F64, flat_shape());
    out.parameter("out", "masked", "f64[N]", {.shape = flat_shape(), .own = masked_});
    out.line("masked = du");
    out.line("masked[held[h]] = 0");
    return out;
  }

  Writer holding(FormTask task) const {
    Writer out = with_dirichlet("hold", task);
    out.parameter("inout", "w", "f64[N]", {.kind = Supply::Kind::Result, .shape = flat_shape()});
    out.line(fmt::format("w[held[h]] = {}", task == FormTask::Action     ? "du[held[h]]"
                                            : task == FormTask::Diagonal ? "1"
                                                                         : "0"));
    return out;
  }

  View checked(const View& vector, const FieldData& field, std::string_view name) const {
    const Shape shape = shape_of(field);
    if (vector.type() != Type::F64 || (vector.shape() != Shape{field.size, field.components} &&
                                       vector.shape() != Shape{field.size * field.components}))
      fail("{} must be f64{}, not {}{}", name, to_string(shape), name_of(vector.type()),
           to_string(vector.shape()));
    if (!vector.is_packed()) fail("{} must be packed", name);
    if (vector.has_device() ? vector.device() != device && !(vector.device().is_host() && device.is_host())
                            : !device.is_host())
      fail("{} is on {}, but the form is on {}", name, vector.device().target(), device.target());
    return vector.reshape(shape).on(device);
  }

  std::vector<Argument> arguments_for(const Launch& launch, const Call& call) const {
    std::vector<Argument> arguments;
    for (const auto& [name, supply] : launch.supplies) {
      using enum Supply::Kind;
      if (supply.kind == Constant) {
        arguments.emplace_back(name, call.constants[supply.number]);
      } else if (supply.kind == Count) {
        arguments.emplace_back(name, supply.number);
      } else {
        const bool is_masked =
            supply.number == forms::Direction && launch.is_on_cells && !form.dirichlet.empty();
        const View& whole = supply.kind == Result ? call.result
                            : supply.kind == Own  ? supply.own
                            : is_masked           ? masked_
                                                  : call.vectors[supply.number];
        double* const first = whole.data() != nullptr ? whole.data<double>() + supply.first : nullptr;
        const View part = View(first, supply.shape).on(device);
        arguments.emplace_back(name, whole.is_read_only() ? part.read_only() : part);
      }
    }
    return arguments;
  }

  /// All is checked before anything is written.
  void execute(const Launches& launches, const View& u, const View& du, const View& result,
               const FormData& data, OnStream stream) const {
    if (data.coefficients.size() != form.coefficients.size() || std::ssize(data.constants) != form.constants)
      fail("the form has {} coefficients and {} constants, but the call gives {} and {}",
           form.coefficients.size(), form.constants, data.coefficients.size(), data.constants.size());
    Call call{{coordinates_, u, du}, data.constants, result};
    call.vectors.insert(call.vectors.end(), data.coefficients.begin(), data.coefficients.end());
    for (const Launch& launch : launches)
      for (const auto& [name, supply] : launch.supplies) {
        if (supply.kind != Supply::Kind::Field) continue;
        View& vector = call.vectors[supply.number];
        vector = checked(vector, *fields_[supply.number], name);
        const auto *const own = vector.data<const double>(), *const written = result.data<const double>();
        if (std::less()(own, written + result.size()) && std::less()(written, own + vector.size()))
          fail("{} overlaps the result", name);
      }
    const Stream on = stream.value_or(device.stream());
    for (const Launch& launch : launches) launch.kernel(arguments_for(launch, call), on);
  }

  const FormOptions options_;
  forms::Fields fields_;
  std::optional<FieldData> test_;
  Array coordinates_, masked_, total_;
  std::vector<std::unique_ptr<forms::IntegralData>> integrals_;
  std::mutex mutex_;
  std::map<std::pair<FormTask, std::string>, Launches> launches_;  ///< by task and recipe
};

WeakForm::WeakForm(const LagrangeMesh& mesh, FormDescription description, Device device, FormOptions options)
    : state_(std::make_shared<State>(mesh, std::move(description), device, options)) {}

const FormDescription& WeakForm::description() const { return state_->form; }
Device WeakForm::device() const { return state_->device; }

void WeakForm::residual(const View& u, const View& r, const FormData& data, OnStream stream) const {
  state_->run(state_->launches(FormTask::Residual, recipe_), u, {}, r, data, stream);
}

void WeakForm::action(const View& u, const View& du, const View& w, const FormData& data,
                      OnStream stream) const {
  state_->run(state_->launches(FormTask::Action, recipe_), u, du, w, data, stream);
}

void WeakForm::diagonal(const View& u, const View& d, const FormData& data, OnStream stream) const {
  state_->run(state_->launches(FormTask::Diagonal, recipe_), u, {}, d, data, stream);
}

double WeakForm::value(const View& u, const FormData& data, OnStream stream) const {
  return state_->value(state_->launches(FormTask::Residual, recipe_), u, data, stream);
}

void WeakForm::prepare(FormTask task) const {
  for (const Launch& launch : state_->launches(task, recipe_))
    launch.kernel.prepare(without_blanks(state_->trial_arguments(launch)), device());
}

WeakForm WeakForm::with_recipe(std::string_view recipe) const {
  WeakForm form = *this;
  form.recipe_ = recipe;
  return form;
}

std::vector<TuneReport> WeakForm::tune(FormTask task, const TuneOptions& options) const {
  std::vector<TuneReport> reports;
  for (const Launch& launch : state_->launches(task, ""))
    if (launch.is_on_cells && !launch.source.empty())
      reports.push_back(launch.kernel.tune(state_->trial_arguments(launch), device(), options));
  return reports;
}

std::string WeakForm::source(FormTask task) const {
  std::string text;
  for (const Launch& launch : state_->launches(task, "")) text += launch.source;
  return text;
}

std::string WeakForm::emit(FormTask task, std::string_view target, Stage stage) const {
  std::string text;
  for (const Launch& launch : state_->launches(task, recipe_))
    text += launch.kernel.emit(without_blanks(state_->trial_arguments(launch)), target, stage);
  return text;
}

}  // namespace ricci::fem
