#include "kernels/elementwise/elementwise.h"

#include "kernels/elementwise/activator.h"
#include "ops/array/layout.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "ops/strided.h"
#include "runtime/steps/broadcast.h"
#include "runtime/steps/functions.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

class ActivationStep final : public Kernel {
 public:
  explicit ActivationStep(const Activation& activation) : activator_(activation) {}

  std::string_view name() const override { return "vector activation"; }

  void Run(Frame& frame) const override {
    activator_.Activate(frame.in<float>(0), frame.output().size(), frame.out<float>(),
                        frame.threads());
  }

 private:
  Activator activator_;
};

class BinaryStep final : public Kernel {
 public:
  BinaryStep(Arithmetic arithmetic, const Activation& activation)
      : kernel_(arithmetic, activation) {}

  std::string_view name() const override { return "vector arithmetic"; }

  void Run(Frame& frame) const override {
    const auto matrix = [&](int input, const BroadcastBlock::Operand& operand) {
      return MatrixView{frame.in<float>(input) + operand.start, operand.row_stride,
                        operand.column_stride};
    };
    ForEachBroadcastBlock(frame, [&](const BroadcastBlock& block) {
      kernel_.Run(matrix(0, block.a), matrix(1, block.b), block.rows, block.columns,
                  frame.out<float>() + block.start, frame.threads());
    });
  }

 private:
  BinaryKernel kernel_;
};

class ScaleShiftStep final : public Kernel {
 public:
  ScaleShiftStep(const Tensor& scale, const Tensor& shift, const Activation& activation)
      : channels_(scale.size()),
        kernel_(scale.data<float>(), shift.data<float>(), channels_, activation) {}

  std::string_view name() const override { return "scale and shift"; }

  void Run(Frame& frame) const override {
    kernel_.Run(frame.in<float>(0), frame.output().size() / channels_, frame.out<float>(),
                frame.threads());
  }

 private:
  int64_t channels_;
  ScaleShift kernel_;
};

// For an order that keeps the axes before `first`, and swaps those from there to `middle` with the
// rest.
class TransposeStep final : public Kernel {
 public:
  TransposeStep(int first, int middle) : first_(first), middle_(middle) {}

  std::string_view name() const override { return "vector transpose"; }

  void Run(Frame& frame) const override {
    const Shape& shape = frame.input(0).shape();
    kernel_.Run(frame.input(0).bytes(), SizeBetween(shape, 0, first_),
                SizeBetween(shape, first_, middle_), SizeBetween(shape, middle_, shape.size()),
                frame.output().bytes(), frame.threads());
  }

 private:
  int first_;
  int middle_;
  Transposer kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeActivationKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ActivateOp>();
  if (op == nullptr || !MakesFloats(node)) return nullptr;
  return std::make_unique<ActivationStep>(op->activation);
}

std::unique_ptr<Kernel> MakeBinaryKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<BinaryOp>();
  if (op == nullptr || !MakesFloats(node)) return nullptr;
  const std::optional<Arithmetic> arithmetic = ArithmeticOf(op->fn);
  return arithmetic ? std::make_unique<BinaryStep>(*arithmetic, op->activation) : nullptr;
}

std::unique_ptr<Kernel> MakeScaleShiftKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<ScaleShiftOp>();
  if (op == nullptr || !MakesFloats(node) || node.input(1).dim(0) == 0) return nullptr;
  return std::make_unique<ScaleShiftStep>(constants.Take(1), constants.Take(2), op->activation);
}

std::unique_ptr<Kernel> MakeTransposeKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<TransposeOp>();
  if (op == nullptr || SizeOf(node.output().dtype()) != sizeof(float)) return nullptr;
  const int rank = op->order.size();
  int first = 0;
  while (op->order[first] == first) ++first;
  const auto middle = static_cast<int>(op->order[first]);
  for (int axis = first; axis < rank; ++axis) {
    if (op->order[axis] != first + (axis - first + middle - first) % (rank - first)) return nullptr;
  }
  return std::make_unique<TransposeStep>(first, middle);
}

}  // namespace vivace
