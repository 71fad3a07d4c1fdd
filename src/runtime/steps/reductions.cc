#include <algorithm>

#include "kernels/elementwise/reduction.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/reduce.h"
#include "ops/nn/normalize.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

int64_t RowsOf(const TensorView& x) { return x.size() > 0 ? x.size() / x.dim(-1) : 0; }

class SoftmaxStep final : public Kernel {
 public:
  explicit SoftmaxStep(bool log) : kernel_(log) {}

  std::string_view name() const override { return "vector softmax"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    kernel_.Run(x.data<float>(), RowsOf(x), x.dim(-1), frame.out<float>(), frame.threads());
  }

 private:
  SoftmaxKernel kernel_;
};

class LayerNormStep final : public Kernel {
 public:
  explicit LayerNormStep(double epsilon) : kernel_(static_cast<float>(epsilon)) {}

  std::string_view name() const override { return "vector layer norm"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    kernel_.Run(x.data<float>(), RowsOf(x), x.dim(-1), frame.in<float>(1), frame.in<float>(2),
                frame.out<float>(), frame.threads());
  }

 private:
  LayerNormKernel kernel_;
};

// Over the axes from `first` up to `last`.
class ReduceStep final : public Kernel {
 public:
  ReduceStep(Reduction reduction, int first, int last)
      : kernel_(reduction), first_(first), last_(last) {}

  std::string_view name() const override { return "vector reduction"; }

  void Run(Frame& frame) const override {
    const Shape& shape = frame.input(0).shape();
    kernel_.Run(frame.in<float>(0), SizeBetween(shape, 0, first_),
                SizeBetween(shape, first_, last_), SizeBetween(shape, last_, shape.size()),
                frame.out<float>(), frame.threads());
  }

 private:
  ReduceKernel kernel_;
  int first_;
  int last_;
};

}  // namespace

std::unique_ptr<Kernel> MakeSoftmaxKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<SoftmaxOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<SoftmaxStep>(op->log) : nullptr;
}

std::unique_ptr<Kernel> MakeLayerNormKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<LayerNormOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<LayerNormStep>(op->epsilon)
                                            : nullptr;
}

std::unique_ptr<Kernel> MakeReduceKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ReduceOp>();
  if (op == nullptr || !MakesFloats(node) || !node.input(0).ranked() ||
      op->fn == ReduceFn::kProduct || op->fn == ReduceFn::kMin) {
    return nullptr;
  }
  const PerAxis<bool> reduced = MarkAxes(op->axes, node.input(0).rank());
  const bool* first = std::find(reduced.begin(), reduced.end(), true);
  const bool* last = std::find(first, reduced.end(), false);
  if (std::find(last, reduced.end(), true) != reduced.end()) return nullptr;
  const Reduction reduction = op->fn == ReduceFn::kSum    ? Reduction::kSum
                              : op->fn == ReduceFn::kMean ? Reduction::kMean
                                                          : Reduction::kMax;
  return std::make_unique<ReduceStep>(reduction, first - reduced.begin(), last - reduced.begin());
}

}  // namespace vivace
