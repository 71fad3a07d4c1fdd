#include <algorithm>
#include <span>

#include "base/convert.h"
#include "base/copy_rows.h"
#include "base/visit.h"
#include "graph/evaluate.h"
#include "kernels/elementwise/block_copy.h"
#include "kernels/split.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/strided.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

// The ops that only move elements. Each overload of Move is for a result that is not small.

void Copy(const BlockCopier& copier, const Frame& frame, const Shape& shape,
          const BlockCopier::Layout<const std::byte>& from, int64_t first) {
  const TensorView& y = frame.output();
  const size_t size = SizeOf(y.dtype());
  copier.Run(size, shape, from, {y.bytes() + first * size, DenseStrides(y.shape())},
             frame.threads());
}

void Move(const TransposeOp& op, const BlockCopier& copier, const Frame& frame) {
  const Strides dense = DenseStrides(frame.input(0).shape());
  Strides strides;
  for (const int64_t axis : op.order) strides.push_back(dense[static_cast<int>(axis)]);
  Copy(copier, frame, frame.output().shape(), {frame.input(0).bytes(), strides}, 0);
}

void Move(const SliceOp& op, const BlockCopier& copier, const Frame& frame) {
  const auto [start, strides] = op.Locate(frame);
  Copy(copier, frame, frame.output().shape(), {start, strides}, 0);
}

// The input goes to the middle, and the fill to the two borders of each axis in turn.
void Move(const PadOp& /*op*/, const BlockCopier& copier, const Frame& frame) {
  const TensorView& x = frame.input(0);
  const Strides strides = DenseStrides(frame.output().shape());
  const BlockCopier::Layout<const std::byte> fill = {frame.input(3).bytes(),
                                                     Shape::Filled(x.rank(), 0)};
  Shape block = frame.output().shape();
  int64_t first = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    block[axis] = IndexAt(frame.input(1), axis);
    Copy(copier, frame, block, fill, first);
    first += block[axis] * strides[axis];
    block[axis] = IndexAt(frame.input(2), axis);
    Copy(copier, frame, block, fill, first + x.dim(axis) * strides[axis]);
    block[axis] = x.dim(axis);
  }
  Copy(copier, frame, block, {x.bytes(), DenseStrides(x.shape())}, first);
}

// A piece of the rows at a time, so that every part finds the output still in cache.
void Move(const ConcatOp& op, const BlockCopier& /*copier*/, const Frame& frame) {
  const TensorView& y = frame.output();
  const int axis = ResolveAxis(op.axis, y.rank());
  const AroundAxis around(y.shape(), axis);
  const auto plane = static_cast<int64_t>(around.inner * SizeOf(y.dtype()));
  const int64_t row_bytes = around.length * plane;
  const int64_t block = std::max<int64_t>((16 << 10) / row_bytes, 1);
  ForEachPiece(around.outer, around.length * around.inner, frame.threads(),
               [&](int64_t first, int64_t count) {
                 for (int64_t row = first; row < first + count; row += block) {
                   std::byte* target = y.bytes() + row * row_bytes;
                   for (int i = 0; i < frame.input_count(); ++i) {
                     const int64_t width = frame.input(i).dim(axis) * plane;
                     CopyRows(frame.input(i).bytes() + row * width, width, target, row_bytes,
                              std::min(block, first + count - row), width);
                     target += width;
                   }
                 }
               });
}

void Move(const GatherOp& op, const BlockCopier& /*copier*/, Frame& frame) {
  const TensorView& table = frame.input(0);
  const AroundAxis around(table.shape(), ResolveAxis(op.axis, table.rank()));
  const int64_t count = frame.input(1).size();
  auto* const picks = frame.Scratch<int64_t>(count);
  op.CheckIndices(frame, picks);
  VisitBySize(table.dtype(), [&]<typename T>(T) {
    const int64_t inner = around.inner;
    ForEachPiece(around.outer * count, inner, frame.threads(), [&](int64_t first, int64_t size) {
      T* target = reinterpret_cast<T*>(frame.output().bytes()) + first * inner;
      for (const int64_t end = first + size; first < end;) {
        const T* rows =
            reinterpret_cast<const T*>(table.bytes()) + first / count * around.length * inner;
        const std::span some(picks + first % count, std::min(end - first, count - first % count));
        if (inner == 1) {
          for (const int64_t pick : some) *target++ = rows[pick];
        } else {
          for (const int64_t pick : some) target = std::copy_n(rows + pick * inner, inner, target);
        }
        first += std::ssize(some);
      }
    });
  });
}

template <typename T>
class MoveStep final : public Kernel {
 public:
  explicit MoveStep(const Op& op) : op_(op) {}

  std::string_view name() const override { return "block copy"; }

  void Run(Frame& frame) const override {
    // Below this, planning the copy takes longer than a plain loop does.
    constexpr int64_t kFewestElements = 1024;
    if (frame.output().size() < kFewestElements) return RunReferenceLoop(op_, frame);
    Move(*op_.As<T>(), copier_, frame);
  }

 private:
  const Op& op_;
  BlockCopier copier_;
};

}  // namespace

std::unique_ptr<Kernel> MakeMoveKernel(const Node& node, Constants& /*constants*/) {
  const Op& op = *node.op;
  if (const auto* pad = op.As<PadOp>(); pad && pad->mode == PadMode::kConstant)
    return std::make_unique<MoveStep<PadOp>>(op);
  if (const auto* gather = op.As<GatherOp>(); gather && gather->batch_axes == 0)
    return std::make_unique<MoveStep<GatherOp>>(op);
  if (op.As<SliceOp>()) return std::make_unique<MoveStep<SliceOp>>(op);
  if (op.As<ConcatOp>()) return std::make_unique<MoveStep<ConcatOp>>(op);
  return op.As<TransposeOp>() ? std::make_unique<MoveStep<TransposeOp>>(op) : nullptr;
}

}  // namespace vivace
