#include "support/graphs.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "base/convert.h"
#include "eval/interpreter.h"
#include "runtime/predict.h"

namespace vivace {

Module ModuleOf(const GraphBuilder& build) {
  Module module;
  auto graph = std::make_unique<Graph>();
  {
    Builder builder(*graph);
    builder.SetOutputs(build(module));
  }
  Signature signature{.name = "main", .nesting = FlatNesting(graph->outputs.size())};
  for (size_t i = 0; i < graph->input_nodes.size(); ++i) {
    signature.inputs.push_back(SpecOf("x" + std::to_string(i), graph->input(i)));
  }
  for (size_t i = 0; i < graph->outputs.size(); ++i) {
    signature.outputs.push_back(SpecOf("y" + std::to_string(i), graph->outputs[i]));
  }
  module.functions.push_back({signature, std::move(graph)});
  return module;
}

std::vector<Tensor> Compute(const std::function<Values()>& build) {
  return Interpret(*ModuleOf([&](Module&) { return build(); }).functions[0].graph, {});
}

Tensor ComputeOne(const std::function<Value()>& build) {
  return Compute([&] { return Values{build()}; })[0];
}

Tensor Random(const Shape& shape, int seed) {
  std::mt19937 generator(seed);
  Tensor tensor = Tensor::Uninitialized(DType::kFloat32, shape);
  for (float& x : tensor.values<float>()) x = static_cast<float>(generator() % 2001) / 1000 - 1;
  return tensor;
}

Value RandomWeight(Module& module, const Shape& shape) {
  const Tensor value = Random(shape, 100 + static_cast<int>(module.weights.size()));
  module.weights.push_back(module.source.Add("weight", value));
  return Weight(module.weights.back(), value);
}

void ExpectClose(const TensorView& actual, const TensorView& expected, double tolerance) {
  ASSERT_EQ(NameOf(actual.dtype()), NameOf(expected.dtype()));
  ASSERT_EQ(ToString(actual.shape()), ToString(expected.shape()));
  if (actual.dtype() == DType::kString) {
    for (int64_t i = 0; i < actual.size(); ++i) {
      ASSERT_EQ(actual.data<std::string_view>()[i], expected.data<std::string_view>()[i]);
    }
    return;
  }
  const std::vector<double> got = ToDoubles(actual);
  const std::vector<double> want = ToDoubles(expected);
  double scale = 1;
  for (const double x : want) scale = std::isfinite(x) ? std::max(scale, std::abs(x)) : scale;
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]))) continue;
    ASSERT_NEAR(got[i], want[i], IsFloat(actual.dtype()) ? tolerance * scale : 0)
        << "element " << i;
  }
}

Twins::Twins(const GraphBuilder& build)
    : planned_engine_(ModuleOf(build), "", {.seed = 0}),
      reference_engine_(ModuleOf(build), "", {.optimize = false, .seed = 0}) {}

std::vector<Tensor> Twins::Run(const std::vector<Tensor>& inputs) {
  const std::vector<TensorView> views(inputs.begin(), inputs.end());
  std::vector<Tensor> actual = CopiesOf(planned_.Run(0, views));
  const std::span<const TensorView> expected = reference_.Run(0, views);
  for (size_t i = 0; i < actual.size(); ++i) {
    SCOPED_TRACE("output " + std::to_string(i));
    ExpectClose(actual[i], expected[i]);
  }
  return actual;
}

std::string Twins::Steps() const {
  const Plan& plan = planned_engine_.entry(0).plan.value();
  std::string names;
  for (const int step : plan.running) {
    names += (names.empty() ? "" : " ") + std::string(plan.steps[step].node->op->name());
  }
  return names;
}

}  // namespace vivace
