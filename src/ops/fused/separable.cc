#include "ops/fused/separable.h"

#include <memory>

#include "graph/evaluate.h"
#include "ops/common.h"

namespace vivace {

Dims SeparableOp::ResultOf(int stage, Dims x, const Dims& weights) const {
  for (const int axis : {0, 1}) {
    x[1 + axis] = stages[stage]->window.OutputSize(axis, x[1 + axis], weights[axis]);
  }
  x.back() = weights.back();
  return x;
}

std::string SeparableOp::Attributes() const {
  std::string text;
  for (const auto& stage : stages) text += fmt::format("[{}]", stage ? stage->Attributes() : "");
  return text;
}

void SeparableOp::Infer(Inference& shapes) const {
  Dims dims = shapes.Ranked(kX, 4, "the input");
  for (int i = 0; i < kStages; ++i) {
    if (stages[i]) dims = ResultOf(i, dims, shapes.dims(WeightsOf(i)));
  }
  shapes.Set(0, shapes.Expect(kResidual, dims, "the residual"));
}

// Runs each stage as a node of its own. Unlike other reference loops it allocates, which no call
// sees: the op is made only where its kernel fits.
void SeparableOp::Evaluate(Frame& frame) const {
  const int last = stages[kProject] ? kProject : kDepthwise;
  Workspace workspace;
  Tensor x(frame.input(kX), nullptr);
  for (int i = 0; i <= last; ++i) {
    if (!stages[i]) continue;
    Node node{.op = std::make_shared<OpOf<ConvolutionOp>>(*stages[i]), .outputs = {ValueInfo()}};
    std::vector<Tensor> operands = {x};
    node.inputs.push_back(node.output());  // Any value will do to mark an input as present.
    for (const int input : {WeightsOf(i), BiasOf(i), i == last ? int{kResidual} : int{kInputs}}) {
      const bool present = frame.has_input(input);
      node.inputs.push_back(present ? node.output() : Value());
      operands.push_back(present ? Tensor(frame.input(input), nullptr) : Tensor());
    }
    x = EvaluateNode(node, operands, workspace)[0];
  }
  CopyBytes(x.bytes(), x.byte_size(), frame.output().bytes());
}

bool SeparableOp::KeepsRowsApart(const Node& node) { return CarriesBatch(node, kX); }

}  // namespace vivace
