#include <algorithm>

#include "kernels/elementwise/group_norm.h"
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
  explicit LayerNormStep(const LayerNormOp& op)
      : kernel_(static_cast<float>(op.epsilon), op.centred) {}

  std::string_view name() const override { return "vector layer norm"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    kernel_.Run(x.data<float>(), RowsOf(x), x.dim(-1), frame.in<float>(1), frame.in<float>(2),
                frame.out<float>(), frame.threads());
  }

 private:
  LayerNormKernel kernel_;
};

class GroupNormStep final : public Kernel {
 public:
  explicit GroupNormStep(const GroupNormOp& op)
      : kernel_(op.epsilon, op.activation), group_(op.group) {}

  std::string_view name() const override { return "vector group norm"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    if (x.size() == 0) return;
    const GroupNormKernel::Sizes sizes = {x.dim(0), x.dim(1), x.dim(2), group_};
    kernel_.Run(sizes, x.data<float>(), frame.in<float>(1), frame.in<float>(2), frame.out<float>(),
                frame.Scratch(GroupNormKernel::ScratchBytes(sizes, frame.threads())),
                frame.threads());
  }

 private:
  GroupNormKernel kernel_;
  int64_t group_;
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

class ArgReduceStep final : public Kernel {
 public:
  explicit ArgReduceStep(const ArgReduceOp& op) : op_(op), kernel_(op.largest) {}

  std::string_view name() const override { return "vector search"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    const AroundAxis around(x.shape(), ResolveAxis(op_.axis, x.rank()));
    if (frame.output().size() == 0) return;
    if (x.size() == 0 || around.length > ArgReduceKernel::kLongest) return op_.Evaluate(frame);
    kernel_.Run(x.data<float>(), around.outer, around.length, around.inner, frame.out<int64_t>(),
                frame.threads());
  }

 private:
  const ArgReduceOp& op_;
  ArgReduceKernel kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeSoftmaxKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<SoftmaxOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<SoftmaxStep>(op->log) : nullptr;
}

std::unique_ptr<Kernel> MakeLayerNormKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<LayerNormOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<LayerNormStep>(*op) : nullptr;
}

std::unique_ptr<Kernel> MakeGroupNormKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<GroupNormOp>();
  return op != nullptr ? std::make_unique<GroupNormStep>(*op) : nullptr;
}

std::unique_ptr<Kernel> MakeArgReduceKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ArgReduceOp>();
  if (op == nullptr || node.input(0).dtype() != DType::kFloat32) return nullptr;
  return std::make_unique<ArgReduceStep>(*op);
}

std::unique_ptr<Kernel> MakeReduceKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ReduceOp>();
  if (op == nullptr || !MakesFloats(node) || !node.input(0).ranked() ||
      op->fn == ReduceFn::kProduct) {
    return nullptr;
  }
  const PerAxis<bool> reduced = MarkAxes(op->axes, node.input(0).rank());
  const bool* first = std::find(reduced.begin(), reduced.end(), true);
  const bool* last = std::find(first, reduced.end(), false);
  if (std::find(last, reduced.end(), true) != reduced.end()) return nullptr;
  const Reduction reduction = op->fn == ReduceFn::kSum    ? Reduction::kSum
                              : op->fn == ReduceFn::kMean ? Reduction::kMean
                              : op->fn == ReduceFn::kMin  ? Reduction::kMin
                                                          : Reduction::kMax;
  return std::make_unique<ReduceStep>(reduction, first - reduced.begin(), last - reduced.begin());
}

}  // namespace vivace
