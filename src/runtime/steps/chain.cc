#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "ops/fused/chain.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "runtime/steps/functions.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

static_assert(ChainOp::kMostInputs <= ChainKernel::kMostInputs);
// An op with a fused activation takes two links of the kernel.
static_assert(2 * ChainOp::kMostLinks <= ChainKernel::kMostLinks);

std::vector<ChainKernel::Link> Translate(int inputs, const std::vector<ChainOp::Link>& links) {
  std::vector<ChainKernel::Link> result;
  std::vector<int> numbers(inputs);  // In the kernel, of each value of the op.
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto last = [&] { return inputs + static_cast<int>(result.size()) - 1; };
  for (const ChainOp::Link& link : links) {
    // A cast is a linear activation: the kernel reads every input as floats.
    ChainKernel::Link& made = result.emplace_back();
    std::ranges::transform(link.operands, made.operands, [&](int n) { return numbers[n]; });
    if (const auto* unary = link.op->As<UnaryOp>()) made.function = MapFnOf(unary->fn);
    if (const auto* activate = link.op->As<ActivateOp>()) made.function = activate->activation;
    if (link.op->As<SelectOp>()) made.function = ChainKernel::Choice{};
    if (const auto* binary = link.op->As<BinaryOp>()) {
      made.function = *ArithmeticOf(binary->fn);
      if (binary->activation != Activation{}) {
        result.push_back({binary->activation, {last(), -1, -1}});
      }
    }
    numbers.push_back(last());
  }
  return result;
}

class ChainStep final : public Kernel {
 public:
  ChainStep(int inputs, const std::vector<ChainOp::Link>& links)
      : kernel_(inputs, Translate(inputs, links)) {}

  std::string_view name() const override { return "elementwise chain"; }

  void Run(Frame& frame) const override {
    std::array<const TensorView*, ChainOp::kMostInputs> inputs;
    for (int i = 0; i < frame.input_count(); ++i) inputs[i] = &frame.input(i);
    kernel_.Run(std::span(inputs.data(), frame.input_count()), frame.output(),
                frame.Scratch(kernel_.ScratchBytes(frame.threads())), frame.threads());
  }

 private:
  ChainKernel kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeChainKernel(const Node& node, Constants& /*constants*/) {
  const auto inputs = static_cast<int>(node.inputs.size());
  if (const auto* op = node.As<ChainOp>()) return std::make_unique<ChainStep>(inputs, op->links);
  if (!ChainOp::CanHold(node)) return nullptr;
  return std::make_unique<ChainStep>(inputs, std::vector{ChainOp::LinkFor(node)});
}

}  // namespace vivace
