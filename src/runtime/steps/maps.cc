#include "kernels/elementwise/elementwise.h"
#include "kernels/elementwise/map.h"
#include "ops/common.h"
#include "ops/math/unary.h"
#include "ops/media/resize.h"
#include "ops/nn/prelu.h"
#include "runtime/steps/functions.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

class PreluStep final : public Kernel {
 public:
  std::string_view name() const override { return "vector prelu"; }

  void Run(Frame& frame) const override {
    const int64_t size = frame.output().size();
    const int64_t channels = frame.input(1).size();
    if (size == 0) return;
    kernel_.Run({frame.in<float>(0), channels, 1}, {frame.in<float>(1), 0, 1}, size / channels,
                channels, frame.out<float>(), frame.threads());
  }

 private:
  BinaryKernel kernel_{Arithmetic::kLeak};
};

class UnaryStep final : public Kernel {
 public:
  explicit UnaryStep(MapFn function) : kernel_(function) {}

  std::string_view name() const override { return "vector function"; }

  void Run(Frame& frame) const override {
    kernel_.Run(frame.in<float>(0), frame.output().size(), frame.out<float>(), frame.threads());
  }

 private:
  MapKernel kernel_;
};

class LinearResizeStep final : public Kernel {
 public:
  explicit LinearResizeStep(const ResizeOp& op) : op_(op) {}

  std::string_view name() const override { return "vector resize"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    const TensorView& y = frame.output();
    if (y.size() == 0) return;
    const AroundAxis around(x.shape(), ResolveAxis(op_.axis, x.rank()));
    const int64_t size = y.dim(op_.axis);
    const Resampler resampler(op_.sampling, around.length, size);
    const std::span<Blend> blends(frame.Scratch<Blend>(size), size);
    for (int64_t i = 0; i < size; ++i) {
      Tap taps[2];
      resampler.TapsAt(i, taps);
      blends[i] = {taps[0].index, taps[1].index, taps[1].weight};
    }
    kernel_.Run(x.data<float>(), around.outer, around.length, around.inner, blends, y.data<float>(),
                frame.threads());
  }

 private:
  ResizeOp op_;
  BlendKernel kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakePreluKernel(const Node& node, Constants& /*constants*/) {
  return node.As<PreluOp>() && MakesFloats(node) ? std::make_unique<PreluStep>() : nullptr;
}

std::unique_ptr<Kernel> MakeUnaryKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<UnaryOp>();
  if (op == nullptr || !MakesFloats(node)) return nullptr;
  return std::make_unique<UnaryStep>(MapFnOf(op->fn));
}

std::unique_ptr<Kernel> MakeResizeKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ResizeOp>();
  if (op == nullptr || !MakesFloats(node) || op->sampling.method != Sampling::kLinear) {
    return nullptr;
  }
  return std::make_unique<LinearResizeStep>(*op);
}

}  // namespace vivace
