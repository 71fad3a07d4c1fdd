#include "import/tflite/scope.h"

#include "base/limits.h"
#include "graph/builder.h"
#include "import/tflite/constant.h"
#include "import/tflite/op_table.h"

namespace vivace::tflite {
namespace {

// Subgraphs may call each other in a ring, and each loop around one multiplies its translations.
class Descent {
 public:
  explicit Descent(Context& context) : context_(context) {
    CheckNesting(context.depth + 1, "its subgraphs");
    ++context.depth;
  }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { --context_.depth; }

 private:
  Context& context_;
};

}  // namespace

Scope::Scope(Context& context, int subgraph)
    : context_(context),
      index_(subgraph),
      subgraph_(context.file.subgraph(subgraph)),
      values_(subgraph_.tensors.size()),
      producers_(subgraph_.tensors.size()) {}

Values Scope::Call(Context& context, int subgraph, const Values& inputs) {
  Scope scope(context, subgraph);
  const Subgraph& callee = scope.subgraph();
  if (inputs.size() != callee.inputs.size()) {
    Fail<FormatError>("subgraph {} takes {} inputs, but is given {}", Quote(callee.name),
                      callee.inputs.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) scope.Set(callee.inputs[i], inputs[i]);
  scope.Build();
  Values outputs;
  for (const int tensor : callee.outputs) outputs.push_back(scope.Get(tensor));
  return outputs;
}

void Scope::Build() {
  const Descent descent(context_);
  std::vector<std::pair<int, std::string>> states;
  for (int i = 0; i < std::ssize(values_); ++i) {
    if (!subgraph_.tensors[i].is_variable || values_[i]) continue;
    states.emplace_back(i, fmt::format("tensor {} of subgraph {}", i, index_));
    values_[i] = context_.resources.ReadState(states.back().second, subgraph_.tensors[i]);
  }
  for (const Operator& op : subgraph_.operators) Translate(op);
  for (const auto& [tensor, name] : states) context_.resources.WriteState(name, values_[tensor]);
}

Value Scope::Get(int tensor) {
  if (values_[tensor]) return values_[tensor];
  const TensorInfo& info = subgraph_.tensors[tensor];
  if (info.data.empty() && !info.sparsity && ElementCount(info.shape) > 0) {
    Fail<FormatError>("tensor {} is used before anything computes it", Quote(info.name));
  }
  return values_[tensor] = Literal(ReadConstant(context_.file, info));
}

void Scope::Translate(const Operator& op) {
  const std::string_view name = op.outputs.empty() ? "" : subgraph_.tensors[op.outputs[0]].name;
  const Origin origin(std::string(name.empty() ? op.name : name));
  try {
    CheckNodeCount(++context_.operators_built);
    Operation operation(*this, op);
    operation.SetResults(Convert(operation));
    for (const int tensor : op.outputs) producers_[tensor] = &op;
  } catch (const Error&) {
    RethrowWithContext(fmt::format("{} {}", op.name, Quote(name)));
  }
}

}  // namespace vivace::tflite
