#include "ops/control/list.h"

#include <algorithm>
#include <numeric>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/control/control.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

struct ResizeListOp {
  static constexpr OpTraits kTraits = {
      .name = "ResizeList", .shape_inputs = 0b10, .updates_input = true};

  static void Infer(Inference& shapes) {
    Dims dims = shapes.dims(0);
    shapes.Expect(1, {}, "the length of a list");
    dims[ResolveAxis(0, dims.size())] = shapes.ranked(1) ? shapes.contents(1)[0] : Dim();
    shapes.Set(0, dims);
  }

  static void Evaluate(Frame& frame) {
    const TensorView& out = frame.output();
    const size_t kept = std::min(frame.input(0).byte_size(), out.byte_size());
    if (out.bytes() != frame.input(0).bytes()) CopyBytes(frame.input(0).bytes(), kept, out.bytes());
    std::fill_n(out.bytes() + kept, out.byte_size() - kept, std::byte{0});
  }
};

// Inputs: the tensor, an int64 vector of where the block starts, and the block, which fits there.
struct SetBlockOp {
  static constexpr OpTraits kTraits = {.name = "SetBlock", .updates_input = true};

  static void Infer(Inference& shapes) {
    const Dims dims = shapes.dims(0);
    shapes.Set(0, dims);
    shapes.Expect(1, {dims.size()}, "the list of starts");
    const Dims block = shapes.Ranked(2, dims.size(), "the update");
    for (int axis = 0; axis < dims.size(); ++axis) {
      if (block[axis].known() && dims[axis].known() && block[axis].value() > dims[axis].value()) {
        Fail<InputError>("an update of shape {} does not fit in shape {}", block, dims);
      }
    }
  }

  static void Evaluate(Frame& frame) {
    const TensorView& block = frame.input(2);
    const TensorView& y = frame.output();
    if (y.bytes() != frame.input(0).bytes()) Convert(frame.input(0), y);
    const Strides strides = DenseStrides(y.shape());
    const int64_t first =
        std::inner_product(strides.begin(), strides.end(), frame.in<int64_t>(1), int64_t{0});
    if (UndoLog* log = frame.log(); log != nullptr && block.size() > 0) {
      const size_t size = SizeOf(y.dtype());
      ForEachRun(block.shape(), {strides}, [&](const Run& run) {
        const int64_t length = run.step[0] == 1 ? run.count : 1;
        for (int64_t i = 0; i < run.count; i += length)
          log->Save(y.bytes() + (first + run.start[0] + i * run.step[0]) * size, length * size);
      });
    }
    CopyStrided(y.dtype(), block.shape(), block.bytes(), DenseStrides(block.shape()),
                y.bytes() + first * SizeOf(y.dtype()), strides);
  }
};

}  // namespace

Value ReserveList(Value count, DType dtype, const std::optional<Shape>& item) {
  Shape sizes = item.value_or(Shape{kAnySize});
  std::replace(sizes.begin(), sizes.end(), kAnySize, int64_t{0});
  return BroadcastTo(Literal(Tensor::Zeros(dtype, {})),
                     MakeShape({count, Ints({sizes.begin(), sizes.end()})}));
}

Value ResizeList(Value list, Value count) {
  return Emit(ResizeListOp{}, {list, AsIndex(count)}, list.dtype());
}

Value AppendToList(Value list, Value item) {
  const Value count = SizeOf(list, 0);
  return SetRow(ResizeList(list, count + 1), count, item);
}

Value SetBlock(Value x, Value starts, Value block) {
  const Value room = ShapeOf(x) - ShapeOf(block);
  const Value before = Minimum(Maximum(Cast(starts, DType::kInt64), Int(0)), room);
  if (x.ranked() && block.ranked() && std::min(x.rank(), block.rank()) > 0 && block.dim(0) == 1 &&
      block.dims().From(1) == x.dims().From(1)) {
    return SetRow(x, At(before, 0, 0), Squeeze(block, {0}));
  }
  RequireSameDType(x, block);
  return Emit(SetBlockOp{}, {x, before, block}, x.dtype());
}

}  // namespace vivace
