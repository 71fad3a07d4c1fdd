#include <algorithm>

#include "kernels/matmul/batched_gemm.h"
#include "kernels/matmul/packed_matrix.h"
#include "ops/common.h"
#include "ops/math/matmul.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

class DenseKernel final : public Kernel {
 public:
  DenseKernel(const Node& node, Constants& constants)
      : matrix_(constants.TakeMatrix(DenseOp::kWeights).view, node.input(DenseOp::kWeights).size(0),
                node.input(DenseOp::kWeights).size(1), constants.Take(DenseOp::kBias).data<float>(),
                node.As<DenseOp>()->activation) {}

  std::string_view name() const override { return "packed gemm"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(DenseOp::kX);
    matrix_.Multiply(SizeBetween(x.shape(), 0, x.rank() - 1), x.data<float>(), matrix_.depth(),
                     frame.out<float>(), matrix_.columns(), frame.in<float>(DenseOp::kResidual),
                     frame.threads());
  }

 private:
  PackedMatrix matrix_;
};

class MatMulKernel final : public Kernel {
 public:
  explicit MatMulKernel(const MatMulOp& op) : op_(op) {}

  std::string_view name() const override { return "batched gemm"; }

  void Run(Frame& frame) const override {
    const TensorView& a = frame.input(0);
    const TensorView& b = frame.input(1);
    const TensorView& y = frame.output();
    const auto matrices = [](const TensorView& x) {
      return SizeBetween(x.shape(), 0, x.rank() - 2);
    };
    const int64_t batch = matrices(y);
    const auto whole_or_shared = [&](const TensorView& x) {
      return matrices(x) == batch || matrices(x) == 1;
    };
    if (a.size() == 0 || b.size() == 0 || !whole_or_shared(a) || !whole_or_shared(b)) {
      return op_.Evaluate(frame);
    }
    const BatchedGemm product({.batch = batch,
                               .rows = y.rank() > 1 ? y.dim(-2) : 1,
                               .depth = a.dim(op_.transposed.a ? -2 : -1),
                               .columns = y.dim(-1),
                               .transpose_left = op_.transposed.a,
                               .transpose_right = op_.transposed.b,
                               .shared_left = matrices(a) == 1,
                               .shared_right = matrices(b) == 1},
                              isa_);
    product.Run(a.data<float>(), b.data<float>(), y.data<float>(),
                frame.Scratch(product.ScratchBytes(frame.threads())), frame.threads());
  }

 private:
  MatMulOp op_;
  Isa isa_ = ActiveIsa();
};

}  // namespace

std::unique_ptr<Kernel> MakeDenseKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<DenseOp>();
  if (op == nullptr || !MakesFloats(node) || !IsFixed(node.input(op->kWeights)) ||
      !IsFixed(node.input(op->kBias)) || Product(node.input(op->kWeights).dims()) == 0) {
    return nullptr;
  }
  return std::make_unique<DenseKernel>(node, constants);
}

std::unique_ptr<Kernel> MakeMatMulKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<MatMulOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<MatMulKernel>(*op) : nullptr;
}

}  // namespace vivace
