#include "runtime/program.h"

#include "eval/constants.h"

namespace vivace {
namespace {

class StepConstants final : public Constants {
 public:
  StepConstants(const Node& node, Packings& packings)
      : node_(node), packings_(packings), source_(packings.source()), taken_(node.inputs.size()) {}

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
  void Skip(int input) override { taken_[input] = true; }
  Packings& packings() override { return packings_; }
  bool taken(size_t input) const { return taken_[input]; }

 private:
  const Node& node_;
  Packings& packings_;
  const Source& source_;
  std::vector<bool> taken_;
};

}  // namespace

Program::Program(const Plan& plan, Packings& packings) : plan(plan) {
  values.reserve(plan.places.size());
  for (const Plan::Place& place : plan.places) {
    const bool constant = place.kind == Plan::Place::kConstant;
    values.emplace_back(
        TensorView(place.value.dtype(),
                   constant ? place.value.shape().value_or(Shape{0}) : Shape{0}, nullptr),
        nullptr);
  }
  // The constants that a call reads are fetched in step order, so that a weight that is both read
  // and packed, as a tied embedding is, is seen to be in use.
  std::vector<bool> fetched(plan.places.size());
  const auto fetch = [&](int place) {
    if (plan.places[place].kind != Plan::Place::kConstant || fetched[place]) return;
    fetched[place] = true;
    values[place] = EvaluateConstant(plan.places[place].value, packings.source());
  };
  steps.reserve(plan.steps.size());
  for (const Plan::Step& planned : plan.steps) {
    Step& step = steps.emplace_back();
    StepConstants constants(*planned.node, packings);
    if (planned.kind != Plan::Place::kBound && !planned.node->op->traits().is_view) {
      step.kernel = ChooseKernel(*planned.node, constants);
    }
    for (size_t i = 0; i < planned.inputs.size(); ++i) {
      if (planned.inputs[i] >= 0 && !constants.taken(i)) fetch(planned.inputs[i]);
    }
    for (const Plan& subplan : planned.subplans) step.subprograms.emplace_back(subplan, packings);
  }
  for (const int output : plan.outputs) fetch(output);
}

}  // namespace vivace
