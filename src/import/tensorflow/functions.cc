#include "import/tensorflow/functions.h"

#include <algorithm>

#include "graph/builder.h"
#include "import/tensorflow/scope.h"
#include "ops/math/unary.h"

namespace vivace::tensorflow {
namespace {

void FeedInput(const Port& port, Scope& scope) {
  const TensorSpec& spec = port.spec;
  std::optional<Dims> dims;
  if (spec.shape) dims = DimsOfDeclared(spec.shape->From(spec.ragged_rank));
  scope.Feed(port.tensors[0], Input(spec.dtype, dims));
  for (int level = 1; level <= spec.ragged_rank; ++level) {
    scope.Feed(port.tensors[level], Cast(Input(DType::kInt64, Dims{Dim()}), port.splits_dtype));
  }
}

TensorSpec OutputSpec(const Port& port, Value values) {
  TensorSpec spec = SpecOf(port.spec.name, values);
  spec.ragged_rank = port.spec.ragged_rank;
  if (spec.shape && spec.ragged_rank > 0 && !spec.shape->empty()) (*spec.shape)[0] = kAnySize;
  for (int level = 0; spec.shape && level < spec.ragged_rank; ++level)
    spec.shape->Insert(0, kAnySize);
  return spec;
}

// A single output by itself, or several by name.
Nesting NestingOf(const std::vector<TensorSpec>& outputs) {
  Nesting nesting = FlatNesting(outputs.size());
  if (nesting.kind == Nesting::kLeaf) return nesting;
  nesting.kind = Nesting::kDict;
  for (const TensorSpec& output : outputs) nesting.keys.push_back(output.name);
  return nesting;
}

// Builds the function's graph, unless it is refused.
Refusal BuildGraph(const SignatureDef& def, const Body& body, Context& context,
                   Function& function) {
  auto graph = std::make_unique<Graph>();
  Builder builder(*graph);
  Scope scope(body, context);
  for (const Port& input : def.inputs) FeedInput(input, scope);
  std::vector<Edge> fetches;
  for (const Port& output : def.outputs) {
    fetches.insert(fetches.end(), output.tensors.begin(), output.tensors.end());
  }
  context.refused_effects() = {};
  const Items items = scope.Fetch(fetches);
  Refusal refusal = context.refused_effects();
  Values values;
  for (size_t i = 0; i < items.size(); ++i) {
    const Call fetch(body.node(fetches[i].node), {items[i]}, context);
    refusal.Add(Guarded(fetch, [&] { return Items{values.emplace_back(fetch[0])}; }).refusal);
  }
  if (refusal) return refusal;
  if (values.size() != fetches.size()) Fail<FormatError>("an output is not a tensor");

  auto next = values.begin();
  function.signature.outputs.clear();
  for (const Port& output : def.outputs) {
    function.signature.outputs.push_back(OutputSpec(output, *next++));
    for (int level = 0; level < output.spec.ragged_rank; ++level, ++next) {
      *next = Cast(*next, DType::kInt64);
    }
  }
  builder.SetOutputs(values);
  function.graph = std::move(graph);
  return {};
}

std::string Explain(const Refusal& refusal) {
  if (refusal.cause() == Refusal::kDamaged) return "its graph cannot be run: " + refusal.List();
  return fmt::format("it uses ops that vivace does not compute: {}. Export it without them.",
                     refusal.List());
}

}  // namespace

void BuildFunctions(const std::vector<SignatureDef>& defs, const Body& graph, Context& context,
                    Module& module) {
  if (defs.empty()) {
    Fail<UnsupportedError>("it has no signature. Save it with tf.saved_model.save(signatures=...)");
  }
  context.FinishInitializing();
  Refusal all;
  do {
    module.variables = context.variables();
    module.functions.clear();
    for (const SignatureDef& def : defs) {
      Function& function = module.functions.emplace_back();
      Signature& signature = function.signature = {.name = def.name, .refusal = def.refusal};
      for (const Port& input : def.inputs) signature.inputs.push_back(input.spec);
      for (const Port& output : def.outputs) signature.outputs.push_back(output.spec);
      function.needs_input_names = def.needs_input_names;
      signature.nesting = NestingOf(signature.outputs);
      if (!def.refusal.empty()) continue;
      const Refusal refusal = BuildGraph(def, graph, context, function);
      if (refusal) signature.refusal = Explain(refusal);
      all.Add(refusal);
      if (module.variables.size() != context.variables().size()) break;
    }
  } while (module.variables.size() != context.variables().size());

  const auto works = [](const Function& function) { return function.graph != nullptr; };
  if (std::any_of(module.functions.begin(), module.functions.end(), works)) return;
  if (all.cause() == Refusal::kDamaged) throw FormatError(Explain(all));
  throw UnsupportedError(all ? Explain(all) : defs[0].refusal);
}

}  // namespace vivace::tensorflow
