#include "runtime/program.h"

#include "eval/constants.h"

namespace vivace {
namespace {

class StepConstants final : public Constants {
 public:
  StepConstants(const Node& node, const Source& source)
      : node_(node), source_(source), taken_(node.inputs.size()) {}

  Tensor Take(int input) override {
    if (!node_.input(input)) return {};
    taken_[input] = true;
    return EvaluateConstant(node_.input(input), source_);
  }
  Matrix TakeMatrix(int input) override {
    taken_[input] = true;
    const Value weights = node_.input(input);
    if (!MovesFirstAxisLast(weights.node())) {
      const Tensor plain = EvaluateConstant(weights, source_);
      return {plain, {plain.data<float>(), plain.dim(-1), 1}};
    }
    const Tensor turned = EvaluateConstant(weights.node().input(0), source_);
    return {turned, {turned.data<float>(), 1, ElementCount(turned.shape().From(1))}};
  }
  bool taken(size_t input) const { return taken_[input]; }

 private:
  const Node& node_;
  const Source& source_;
  std::vector<bool> taken_;
};

}  // namespace

Program::Program(const Plan& plan, const Source& source) : plan(plan) {
  std::vector<bool> read(plan.places.size());  // In a call, rather than by packing.
  steps.reserve(plan.steps.size());
  for (const Plan::Step& planned : plan.steps) {
    Step& step = steps.emplace_back();
    StepConstants constants(*planned.node, source);
    if (planned.kind != Plan::Place::kBound && !planned.node->op->traits().is_view) {
      step.kernel = ChooseKernel(*planned.node, constants);
    }
    for (size_t i = 0; i < planned.inputs.size(); ++i) {
      if (planned.inputs[i] >= 0 && !constants.taken(i)) read[planned.inputs[i]] = true;
    }
    for (const Plan& subplan : planned.subplans) step.subprograms.emplace_back(subplan, source);
  }
  for (const int output : plan.outputs) read[output] = true;

  values.reserve(plan.places.size());
  for (size_t i = 0; i < plan.places.size(); ++i) {
    const Value value = plan.places[i].value;
    const bool constant = plan.places[i].kind == Plan::Place::kConstant;
    const std::optional<Shape> shape = constant ? value.shape() : Shape{0};
    if (constant && (read[i] || !shape)) {
      values.push_back(EvaluateConstant(value, source));
    } else {
      values.emplace_back(TensorView(value.dtype(), shape.value(), nullptr), nullptr);
    }
  }
}

}  // namespace vivace
