#include "explain/launches.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "explain/work.hpp"
#include "frontend/size_names.hpp"
#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/text.hpp"

namespace ricci::analysis {
namespace {

using graph::Expr;
using graph::Tensor;
using Launch = Explanation::Launch;
using passes::Storage;

std::string_view word_for(Op combine) {
  return combine == Op::Add   ? "sum"
         : combine == Op::Mul ? "product"
         : combine == Op::Min ? "minimum"
                              : "maximum";
}

double product(std::initializer_list<i64> factors) {
  double result = 1;
  for (const i64 factor : factors) result *= static_cast<double>(factor);
  return result;
}

class Describer {
 public:
  Describer(const pipeline::Compilation& compilation, const runtime::Signature& signature,
            std::span<const i64> sizes)
      : compilation_(compilation), signature_(signature), sizes_(sizes), names_(signature) {}

  Launch generated(std::size_t number) {
    const runtime::Launch& planned = compilation_.plan.launches[number];
    const pipeline::ScheduledKernel& scheduled = compilation_.kernels[number];
    Launch launch =
        scheduled.kernel.sort_count ? sort(scheduled.kernel) : dataflow(scheduled.schedule.kernel);
    launch.name = planned.function;
    launch.runs_once = planned.once;
    launch.blocks = std::max<i64>(planned.blocks.evaluate(sizes_), 0);
    launch.persists = planned.persists;
    launch.threads = planned.threads;
    launch.local_bytes = planned.local_bytes;
    if (scheduled.recipe != schedule::Recipe{}) launch.recipe = to_string(scheduled.recipe);
    launch.schedule = to_string(scheduled.schedule);
    return launch;
  }

  Launch library_call(const runtime::LibraryCall& call) const {
    const auto gemm = call.product.converted(
        [&](const runtime::Formula& number) { return std::max<i64>(number.evaluate(sizes_), 0); },
        [](Storage array) { return array; });
    const auto transfer = [&](const auto& matrix, i64 rows, i64 columns) {
      const i64 count = matrix.batch_stride == 0 ? 1 : gemm.batch;
      return Explanation::Transfer{name_of(matrix.array),
                                   to_string(count == 1 ? Shape{rows, columns} : Shape{count, rows, columns}),
                                   product({count, rows, columns, size_of(gemm.type)}),
                                   matrix.array.kind == Storage::Kind::Temporary,
                                   {0}};
    };
    Launch launch{.name = "gemm", .is_library_call = true, .writes = {transfer(gemm.c, gemm.m, gemm.n)}};
    launch.steps = {{"gemm", launch.writes[0].shape, fmt::format("sum of {}", gemm.k), true,
                     product({gemm.batch, gemm.m, gemm.n, std::max<i64>(2 * gemm.k - 1, 0)})}};
    if (gemm.a.array.kind != Storage::Kind::Table) launch.reads.push_back(transfer(gemm.a, gemm.m, gemm.k));
    if (gemm.b.array.kind != Storage::Kind::Table && gemm.b.array != gemm.a.array)
      launch.reads.push_back(transfer(gemm.b, gemm.k, gemm.n));
    return launch;
  }

  bool has_estimated() const { return has_estimated_; }

 private:
  Launch dataflow(const passes::Kernel& kernel) {
    const WorkCounter work(kernel.tensors, sizes_);
    has_estimated_ |= work.is_estimate();
    Launch launch;
    std::map<Tensor, std::size_t> steps;
    for (const Tensor tensor : kernel.tensors) {
      const std::size_t number = launch.steps.size();
      Explanation::Step step{label(tensor), shape_of(tensor), operation_of(tensor),
                             tensor->body->reduces || tensor->combine, work.flops(tensor)};
      for (const Tensor operand : operands_of(tensor)) {
        if (operand == tensor->base && tensor->covers) continue;
        if (steps.contains(operand))
          step.operands.push_back(steps.at(operand));
        else if (kernel.sources.contains(operand) && work.reads(operand))
          add(launch.reads, operand, kernel.sources.at(operand), work.bytes_read(operand), number);
      }
      if (const auto found = kernel.destinations.find(tensor); found != kernel.destinations.end()) {
        for (const Storage place : found->second) {
          if (tensor->combine) add(launch.reads, tensor, place, work.bytes_written(tensor), number);
          add(launch.writes, tensor, place, work.bytes_written(tensor), number);
        }
      }
      steps.emplace(tensor, number);
      launch.steps.push_back(std::move(step));
    }
    return launch;
  }

  /// The keys go to and fro between two arrays, and end where they began.
  Launch sort(const passes::Kernel& kernel) const {
    const auto& [keys, place] = *kernel.sources.begin();
    const double count = std::max(static_cast<double>(formula_of(kernel.sort_count).evaluate(sizes_)), 1.0);
    const double passes = 2 * std::ceil(std::log2(count) / 2);
    Launch launch{
        .steps = {{label(kernel.tensors[0]), shape_of(keys), fmt::format("sort in {} passes", passes)}}};
    for (auto* transfers : {&launch.reads, &launch.writes})
      add(*transfers, keys, place, passes * count * size_of(keys->type), 0);
    return launch;
  }

  void add(std::vector<Explanation::Transfer>& transfers, Tensor tensor, Storage place, double bytes,
           std::size_t step) const {
    // An input may share its place with an output.
    std::string name = tensor->kind == graph::TensorNode::Kind::Input ? tensor->name : name_of(place);
    if (const auto part = static_cast<Part>(place.detail); part != Part::Whole)
      name = fmt::format("{}({})", part == Part::Real ? "real" : "imag", name);
    auto known = std::ranges::find(transfers, name, &Explanation::Transfer::array);
    if (known == transfers.end())
      known = transfers.insert(known, {name, shape_of(tensor), 0, place.kind == Storage::Kind::Temporary});
    known->bytes = std::max(known->bytes, bytes);
    known->steps.push_back(step);
  }

  std::string name_of(Storage place) const {
    if (place.kind == Storage::Kind::Temporary) return fmt::format("temporary {}", place.index + 1);

    const auto dump = place.index - std::ssize(signature_.parameters);
    return dump < 0 ? signature_.parameters[place.index].name : compilation_.plan.contract.dumps[dump].name;
  }

  /// The formulas that passes make for extents say less than their values.
  std::string shape_of(Tensor tensor) const {
    graph::Exprs shape = tensor->shape;
    for (Expr& extent : shape)
      if (extent->depth > 2) extent = tensor->graph->integer(formula_of(extent).evaluate(sizes_));
    return shape.empty() ? "" : names_.shape(shape);
  }

  /// Such as "sum of 3 x 35".
  std::string reduction_of(Expr body) const {
    std::vector<std::string> counts;
    for (Expr part = body; part->op == Op::Reduce && part->combine == body->combine;
         part = part->operands[2]) {
      if (!is_size(part->operands[1])) return std::string(word_for(body->combine));
      counts.push_back(names_.size(part->operands[1]));
    }
    return fmt::format("{} of {}", word_for(body->combine), fmt::join(counts, " x "));
  }

  std::string operation_of(Tensor tensor) const {
    const Expr body = tensor->body;
    std::string text = body->reduces ? "reduction" : "pointwise";
    if (body->op == Op::Read)
      text = std::ranges::any_of(body->subscripts(), [](Expr e) { return e->reads; }) ? "gather" : "copy";
    if (body->op == Op::Reduce) text = reduction_of(body);
    if (tensor->base && !tensor->covers)
      text = tensor->combine ? fmt::format("scattered {}", word_for(*tensor->combine)) : "scatter";

    std::set<std::string> tables;
    for (const Tensor operand : operands_of(tensor))
      for (const Tensor part :
           passes::is_table(operand) ? graph::topological_order({operand}) : std::vector<Tensor>{})
        if (part->kind == graph::TensorNode::Kind::Input) tables.insert(part->name);
    return tables.empty() ? text : fmt::format("{}, with {}", text, fmt::join(tables, ", "));
  }

  const pipeline::Compilation& compilation_;
  const runtime::Signature& signature_;
  std::span<const i64> sizes_;
  frontend::SizeNames names_;
  bool has_estimated_ = false;
};

void add_costs(Launch& launch, Explanation& whole) {
  for (const Explanation::Step& step : launch.steps) launch.cost.flops += step.flops;
  for (const auto* transfers : {&launch.reads, &launch.writes}) {
    for (const Explanation::Transfer& transfer : *transfers) {
      launch.cost.bytes += transfer.bytes;
      if (transfer.is_temporary && !launch.runs_once) whole.temporary_bytes += transfer.bytes;
    }
  }
  if (launch.runs_once) return;
  whole.cost.bytes += launch.cost.bytes;
  whole.cost.flops += launch.cost.flops;
}

}  // namespace

Explanation describe_launches(const pipeline::Compilation& compilation, const runtime::Signature& signature,
                              std::span<const i64> sizes) {
  Describer describer(compilation, signature, sizes);
  Explanation result;
  for (std::size_t number = 0; number < compilation.plan.launches.size(); ++number)
    result.launches.push_back(describer.generated(number));
  for (std::size_t earlier = 0; const runtime::LibraryCall& call : compilation.plan.library_calls)
    result.launches.insert(
        result.launches.begin() + static_cast<std::ptrdiff_t>(call.launches_before + earlier++),
        describer.library_call(call));
  for (Launch& launch : result.launches) add_costs(launch, result);
  if (describer.has_estimated())
    result.notes.emplace_back(
        "Data decide the length of some sums, so the bytes and flops of those are estimates.");
  return result;
}

}  // namespace ricci::analysis
