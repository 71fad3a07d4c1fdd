#include "import/tflite/translate.h"

#include "graph/builder.h"
#include "import/tflite/constant.h"
#include "import/tflite/coverage.h"
#include "import/tflite/operation.h"

namespace vivace::tflite {
namespace {

TensorSpec SpecOfPort(const Entry::Port& port, const TensorInfo& tensor, Value value) {
  TensorSpec spec = SpecOf(port.name, value);
  spec.quantization = IsQuantized(tensor) ? tensor.quantization : std::nullopt;
  return spec;
}

Function BuildFunction(Context& context, const Entry& entry, Translation::Outcome& outcome) {
  RequireAllOps(context.file, entry.subgraph);
  Function function = {{entry.name}, std::make_unique<Graph>()};
  Builder builder(*function.graph);
  Scope scope(context, entry.subgraph);
  const std::vector<TensorInfo>& tensors = scope.subgraph().tensors;
  for (const Entry::Port& port : entry.inputs) {
    const Value input = Input(ElementType(tensors[port.tensor]), DimsOfDeclared(port.shape));
    scope.Set(port.tensor, input);
    function.signature.inputs.push_back(SpecOfPort(port, tensors[port.tensor], input));
  }
  scope.Build();
  Values outputs;
  for (const Entry::Port& port : entry.outputs) {
    outputs.push_back(scope.Get(port.tensor));
    RequireDType(outputs.back(), ElementType(tensors[port.tensor]), "an output");
    function.signature.outputs.push_back(SpecOfPort(port, tensors[port.tensor], outputs.back()));
  }
  builder.SetOutputs(outputs);
  function.signature.nesting = FlatNesting(outputs.size());
  for (int i = 0; i < std::ssize(tensors); ++i) {
    const Value value = scope.Computed(i);
    outcome.shapes.push_back(value && tensors[i].dtype ? value.shape() : std::nullopt);
  }
  return function;
}

}  // namespace

Translation Translate(const File& file, const std::vector<Entry>& entries) {
  Context context{file};
  Translation translation;
  do {
    translation = {};
    for (const Entry& entry : entries) {
      Translation::Outcome& outcome = translation.outcomes.emplace_back();
      try {
        translation.module.functions.push_back(BuildFunction(context, entry, outcome));
      } catch (const CancelledError&) {
        throw;
      } catch (const Error& error) {
        outcome.failure = std::current_exception();
        translation.module.functions.push_back({{.name = entry.name, .refusal = error.what()}});
      }
    }
  } while (context.resources.TakeRevision());
  translation.module.variables = context.resources.variables();
  return translation;
}

}  // namespace vivace::tflite
