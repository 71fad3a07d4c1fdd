#include "runtime/profile.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>

#include "base/convert.h"
#include "ops/fused/separable.h"
#include "ops/nn/convolution.h"
#include "ops/nn/recurrent.h"
#include "ops/quantized/dynamic_dense.h"
#include "ops/quantized/integer.h"
#include "runtime/stream.h"

namespace vivace {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// How many vectors along its last axis a tensor holds.
double Rows(const TensorView& tensor) {
  return static_cast<double>(ElementCount(tensor.shape().Sub(0, tensor.rank() - 1)));
}

double MultiplyAdds(const SeparableOp& op, const Frame& frame) {
  Shape image = frame.input(SeparableOp::kX).shape();
  double total = 0;
  for (int i = 0; i < SeparableOp::kStages; ++i) {
    if (!op.stages[i]) continue;
    const TensorView& filter = frame.input(SeparableOp::WeightsOf(i));
    for (const int axis : {0, 1}) {
      image[1 + axis] =
          op.stages[i]->window.OutputSize(axis, image[1 + axis], filter.dim(axis)).value();
    }
    total +=
        static_cast<double>(image[0] * image[1] * image[2]) * static_cast<double>(filter.size());
  }
  return total;
}

double MultiplyAdds(const Node& node, const Frame& frame) {
  const auto size = [&](int input) { return static_cast<double>(frame.input(input).size()); };
  // Every weight meets each position of the output or, when transposed, of the input.
  const auto linear = [&](bool transposed) {
    return Rows(transposed ? frame.input(LinearOp::kX) : frame.output()) * size(LinearOp::kWeights);
  };
  if (const auto* op = node.As<ConvolutionOp>()) return linear(op->transposed);
  if (const auto* op = node.As<QuantizedConvolutionOp>()) return linear(op->transposed);
  if (node.As<DenseOp>() || node.As<QuantizedDenseOp>() || node.As<DynamicDenseOp>()) {
    return linear(false);
  }
  if (const auto* block = node.As<SeparableOp>()) return MultiplyAdds(*block, frame);
  if (const auto* product = node.As<MatMulOp>()) {
    return static_cast<double>(frame.output().size()) *
           static_cast<double>(frame.input(1).dim(product->transposed.b ? -1 : -2));
  }
  if (const auto* layer = node.As<RecurrentOp>()) {
    const TensorView& x = frame.input(RecurrentOp::kX);
    return static_cast<double>(x.dim(0) * x.dim(1) * layer->directions()) *
           (size(RecurrentOp::InputOf(0, RecurrentOp::kKernel)) +
            size(RecurrentOp::InputOf(0, RecurrentOp::kRecurrentKernel)));
  }
  return 0;
}

struct Tally {
  double seconds = 0;
  double multiply_adds = 0;
  double runs = 0;
};

// Stands in for a kernel, so that the executor need know nothing of profiles.
class TimedKernel final : public Kernel {
 public:
  TimedKernel(std::unique_ptr<Kernel> kernel, const Node& node, Tally& tally)
      : kernel_(std::move(kernel)), node_(node), tally_(tally) {}

  std::string_view name() const override { return kernel_->name(); }
  void Run(Frame& frame) const override {
    const Clock::time_point start = Clock::now();
    kernel_->Run(frame);
    tally_.seconds += SecondsSince(start);
    tally_.multiply_adds += MultiplyAdds(node_, frame);
    ++tally_.runs;
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  const Node& node_;
  Tally& tally_;
};

// Calls `visit(kernel, node, depth)` for each step that runs a kernel. P is a Program, const or
// not.
template <typename P, typename F>
void ForEachKernel(P& program, const F& visit, int depth = 0) {
  for (const int index : program.plan.running) {
    auto& step = program.steps[index];
    if (step.kernel) visit(step.kernel, *program.plan.steps[index].node, depth);
    for (P& subprogram : step.subprograms) ForEachKernel(subprogram, visit, depth + 1);
  }
}

// What timing an empty step would give.
double ClockOverhead() {
  std::vector<double> readings(101);
  for (double& reading : readings) reading = SecondsSince(Clock::now());
  std::sort(readings.begin(), readings.end());
  return readings[readings.size() / 2];
}

}  // namespace

std::vector<Step> ListSteps(const Engine& engine, int signature) {
  std::vector<Step> steps;
  if (!engine.entry(signature).plan) return steps;
  const auto snapshot = engine.snapshot();
  ForEachKernel(snapshot->program(signature), [&](const auto& kernel, const Node& node, int depth) {
    steps.push_back(
        {node.origin, std::string(node.op->name()), std::string(kernel->name()), depth});
  });
  return steps;
}

std::vector<Step> Profile(const Engine& engine, int signature, std::span<const TensorView> inputs,
                          double seconds) {
  if (!std::isfinite(seconds) || seconds < 0) Fail<InputError>("seconds is {}", seconds);
  Stream(engine, Stream::kOwned).Run(signature, inputs);  // This checks the inputs.
  const std::optional<Plan>& plan = engine.entry(signature).plan;
  if (!plan) Fail<UnsupportedError>("a model that is not optimized has no kernels to profile");

  std::vector<Tensor> converted;
  for (const TensorView& input : inputs) {
    converted.push_back(Converted({input, nullptr}, plan->places[converted.size()].value.dtype()));
  }
  const std::vector<TensorView> views(converted.begin(), converted.end());

  const auto snapshot = engine.snapshot();
  Program program(*plan, snapshot->packings());
  std::deque<Tally> tallies;
  ForEachKernel(program, [&](std::unique_ptr<Kernel>& kernel, const Node& node, int /*depth*/) {
    kernel = std::make_unique<TimedKernel>(std::move(kernel), node, tallies.emplace_back());
  });

  Workspace workspace{.state = State(engine.module().variables), .threads = engine.threads()};
  Executor executor(program, workspace);
  executor.Bind(views);
  Sharing sharing;
  const auto call = [&] {
    const CallScope scope(sharing);
    workspace.text.Clear();
    executor.RunBound(views);
    workspace.state.Rollback();
  };
  call();  // The first call touches memory for the first time.
  std::fill(tallies.begin(), tallies.end(), Tally());
  double calls = 0;
  for (const auto start = Clock::now(); calls == 0 || SecondsSince(start) < seconds; ++calls)
    call();

  const double overhead = ClockOverhead();
  std::vector<Step> steps = ListSteps(engine, signature);
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i].seconds = std::max(0.0, tallies[i].seconds - overhead * tallies[i].runs) / calls;
    steps[i].multiply_adds = tallies[i].multiply_adds / calls;
  }
  return steps;
}

}  // namespace vivace
