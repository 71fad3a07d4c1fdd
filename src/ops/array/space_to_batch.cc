#include "ops/array/space_to_batch.h"

#include <algorithm>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/nn/convolution.h"
#include "ops/quantized/quantize.h"
#include "ops/strided.h"

namespace vivace {
namespace {

// Each place within a block has a copy of the batch to itself. Nothing is padded or cropped.
struct MoveBlocksOp {
  static constexpr OpTraits kTraits = {.name = "MoveBlocks"};
  Shape block;
  bool to_batch;

  std::string Attributes() const {
    return fmt::format("{}, to {}", block, to_batch ? "batch" : "space");
  }

  void Infer(Inference& shapes) const {
    Dims dims = shapes.dims(0);
    const auto divided = [&](Dim size, int64_t by) {
      if (Differ(size / by * by, size)) {
        Fail<InputError>("blocks of {} do not fit shape {}", block, shapes.dims(0));
      }
      return size / by;
    };
    for (int i = 0; i < block.size(); ++i) {
      dims[1 + i] = to_batch ? divided(dims[1 + i], block[i]) : dims[1 + i] * block[i];
    }
    dims[0] = to_batch ? dims[0] * ElementCount(block) : divided(dims[0], ElementCount(block));
    shapes.Set(0, dims);
  }

  void Evaluate(Frame& frame) const {
    const TensorView& space = to_batch ? frame.input(0) : frame.output();
    const TensorView& batch = to_batch ? frame.output() : frame.input(0);
    if (space.size() == 0) return;
    Shape part = batch.shape();
    part[0] = space.dim(0);
    const Strides dense = DenseStrides(part);
    const Strides near = DenseStrides(space.shape());
    Strides far = near;
    for (int i = 0; i < block.size(); ++i) far[1 + i] *= block[i];
    const size_t element = SizeOf(space.dtype());
    std::byte* packed = batch.bytes();
    Shape place = Shape::Filled(block.size(), 0);
    do {
      std::byte* spread = space.bytes();
      for (int i = 0; i < block.size(); ++i) spread += place[i] * near[1 + i] * element;
      if (to_batch) CopyStrided(space.dtype(), part, spread, far, packed, dense);
      if (!to_batch) CopyStrided(space.dtype(), part, packed, dense, spread, far);
      packed += ElementCount(part) * element;
    } while (NextIndex(place, block));
  }
};

// The amounts before and after, for each axis of `x`.
struct Margins {
  Value before;
  Value after;
};

Margins MarginsOf(Value x, const Shape& block, Value matrix) {
  const bool positive = std::all_of(block.begin(), block.end(), [](int64_t n) { return n > 0; });
  if (!positive || block.size() >= x.rank()) {
    Fail<InputError>("blocks of {} do not fit a tensor of shape {}", block, x.dims());
  }
  matrix = EnsureShape(Cast(AsIndex(matrix), DType::kInt64), {block.size(), 2});
  const Value rest = Ints(std::vector<int64_t>(x.rank() - 1 - block.size(), 0));
  return {MakeShape({0, At(matrix, 1, 0), rest}), MakeShape({0, At(matrix, 1, 1), rest})};
}

bool IsNeverNegative(Value counts) {
  return counts.literal() &&
         std::ranges::all_of(ToInts(*counts.literal()), [](int64_t n) { return n >= 0; });
}

// Where it can, this pads less instead.
Value Cropped(Value x, int axes, const Margins& crops) {
  const Node& pad = x.node();
  if (pad.As<PadOp>() && pad.As<PadOp>()->mode == PadMode::kConstant) {
    const Value before = Cast(pad.input(1), DType::kInt64) - crops.before;
    const Value after = Cast(pad.input(2), DType::kInt64) - crops.after;
    if (IsNeverNegative(before) && IsNeverNegative(after)) {
      return Pad(pad.input(0), before, after, PadMode::kConstant, pad.input(3));
    }
  }
  for (int axis = 1; axis <= axes; ++axis) {
    x = Slice(x, axis, At(crops.before, 0, axis), SizeOf(x, axis) - At(crops.after, 0, axis));
  }
  return x;
}

// Whether a node treats every position alike, and has no other input that is computed.
bool IsPointwise(const Node& node) {
  if (node.As<BinaryOp>()) {
    const Value other = node.input(1);
    return other.is_constant() && other.ranked() && other.rank() <= 1;
  }
  if (const auto* op = node.As<QuantizeOp>()) return !op->per_axis();
  if (const auto* op = node.As<DequantizeOp>()) return !op->per_axis();
  return node.As<ActivateOp>() || node.As<CastOp>();
}

// Builds again, in space, what was computed from a move of the same blocks to the batch.
class Replay {
 public:
  Replay(const Shape& block, const Margins& crops) : block_(block), crops_(crops) {}

  // `steps` has an entry for each axis of `x`: the size of the block along it, or 1. The result is
  // null unless each op on the way is a convolution, a pointwise op, or adds or drops an axis.
  Value InSpace(Value x, Shape steps, int depth = 0) const {
    constexpr int kLongestChain = 16;
    const Node& node = x.node();
    if (const auto* move = node.As<MoveBlocksOp>()) {
      const bool undone = move->to_batch && move->block == block_ && steps == StepsOf(x, block_) &&
                          x.rank() == crops_.before.size(0);
      return undone ? Cropped(node.input(0), block_.size(), crops_) : Value();
    }
    if (depth == kLongestChain || !node.input(0) || !node.input(0).ranked()) return {};
    const std::shared_ptr<const Op> op = OpInSpace(node, steps);
    Values inputs = node.inputs;
    inputs[0] = op ? InSpace(inputs[0], steps, depth + 1) : Value();
    if (!inputs[0]) return {};
    const Value y = Builder::Current().AddNode(op, inputs, {x.dtype()})[0];
    y.info().quantization = x.info().quantization;
    return y;
  }

  static Shape StepsOf(Value x, const Shape& block) {
    Shape steps = Shape::Filled(x.rank(), 1);
    std::copy(block.begin(), block.end(), steps.begin() + 1);
    return steps;
  }

 private:
  // Also turns the steps of the node's output into those of its input.
  static std::shared_ptr<const Op> OpInSpace(const Node& node, Shape& steps) {
    if (const auto* expand = node.As<ExpandDimsOp>()) {
      const int axis = ResolveAxis(expand->axis, steps.size());
      if (axis == 0 || steps[axis] != 1) return nullptr;
      steps.Erase(axis);
      return node.op;
    }
    if (const auto* squeeze = node.As<SqueezeOp>(); squeeze && squeeze->axes.size() == 1) {
      const int axis = ResolveAxis(squeeze->axes[0], steps.size() + 1);
      steps.Insert(axis, 1);
      return axis > 0 ? node.op : nullptr;
    }
    if (steps.empty() || steps.back() != 1 || node.input(0).rank() != steps.size()) return nullptr;
    const auto* plain = node.As<ConvolutionOp>();
    if (plain == nullptr) return IsPointwise(node) ? node.op : nullptr;
    const Window usual = Window().Completed(steps.size() - 2);
    if (plain->transposed || ToString(plain->window) != ToString(usual)) return nullptr;
    ConvolutionOp dilated = *plain;
    dilated.window.dilations = SpatialAxes(steps);
    return std::make_shared<OpOf<ConvolutionOp>>(dilated);
  }

  Shape block_;
  Margins crops_;
};

}  // namespace

Value SpaceToBatch(Value x, const Shape& block, Value paddings, Value fill) {
  const Margins margins = MarginsOf(x, block, paddings);
  x = Pad(x, margins.before, margins.after, PadMode::kConstant, fill);
  return Emit(MoveBlocksOp{block, true}, {x}, x.dtype());
}

Value BatchToSpace(Value x, const Shape& block, Value crops) {
  const Margins margins = MarginsOf(x, block, crops);
  if (const Value y = Replay(block, margins).InSpace(x, Replay::StepsOf(x, block))) return y;
  return Cropped(Emit(MoveBlocksOp{block, false}, {x}, x.dtype()), block.size(), margins);
}

}  // namespace vivace
