// Ops that make, reshape, join or rearrange tensors.

#include "ops/array/layout.h"

#include "formats/flat.h"
#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "import/tflite/ops/list_write.h"
#include "ops/array/rearrange.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/array/space_to_batch.h"
#include "ops/math/binary.h"
#include "ops/quantized/quantize.h"

namespace vivace::tflite {
namespace {

Value ShapeOfInput(Operation& op) { return Cast(ShapeOf(op.Input(0)), op.OutputType()); }
Value Rank(Operation& op) { return Cast(SizeOf(ShapeOf(op.Input(0)), 0), op.OutputType()); }

// Sparse constants are dense already.
Value Densify(Operation& op) { return op.Input(0); }

Value ReshapeTo(Operation& op) {
  if (op.Has(1) && op.Input(1).rank() == 1) return Reshape(op.Input(0), op.Input(1));
  // Old files have the shape in the options, where {0} stands for a scalar's.
  std::vector<int> shape = Numbers(op.Options<schema::Reshape>().new_shape());
  if (shape == std::vector{0}) shape.clear();
  return Reshape(op.Input(0), Ints({shape.begin(), shape.end()}));
}

Value SqueezeAxes(Operation& op) {
  const std::vector<int> axes = Numbers(op.Options<schema::Squeeze>().axes());
  return axes.empty() ? SqueezeAll(op.Input(0)) : Squeeze(op.Input(0), {axes.begin(), axes.end()});
}

Value AddAxis(Operation& op) { return ExpandDims(op.Input(0), op.Axis(1)); }
Value Permute(Operation& op) { return Transpose(op.Input(0), op.Axes(1)); }

// The inputs, each on the output's scale.
Values Parts(Operation& op) {
  Values parts = op.Inputs();
  const TensorInfo& output = op.OutputInfo();
  for (int i = 0; i < op.input_count(); ++i) {
    const TensorInfo& input = op.InputInfo(i);
    if (IsQuantized(input) && IsQuantized(output) && input.quantization != output.quantization) {
      parts[i] = Quantize(op.Real(i), op.OutputType(), *output.quantization);
    }
  }
  return parts;
}

Value Concatenation(Operation& op) {
  const auto& options = op.Options<schema::Concatenation>();
  if (options.activation() != schema::FusedActivation::NONE) {
    return Activate(AsReal(Concat(Parts(op), options.axis()), op.OutputInfo()),
                    options.activation());
  }
  const Value written = options.axis() == 0 ? AsListWrite(op) : Value();
  return written ? written : Concat(Parts(op), options.axis());
}

Value Pack(Operation& op) { return Stack(Parts(op), op.Options<schema::Pack>().axis()); }

Value PadWith(Operation& op, PadMode mode, Value fill) {
  const Value amounts = op.Input(1);
  return Pad(op.Input(0), At(amounts, 1, 0), At(amounts, 1, 1), mode, fill);
}

Value PadConstant(Operation& op) {
  return PadWith(op, PadMode::kConstant,
                 op.Has(2) ? Reshape(op.Input(2), Ints({})) : ZeroOf(op.OutputInfo()));
}

Value MirrorPad(Operation& op) {
  const bool symmetric = op.Options<schema::MirrorPad>().symmetric() != 0;
  return PadWith(op, symmetric ? PadMode::kSymmetric : PadMode::kReflect, {});
}

Value TileBy(Operation& op) { return Tile(op.Input(0), op.Input(1)); }
Value Spread(Operation& op) { return BroadcastTo(op.Input(0), op.Input(1)); }
Value FillWith(Operation& op) { return BroadcastTo(op.Input(1), op.Input(0)); }
Value Zeros(Operation& op) { return ZerosLike(op.Input(0)); }
Value RangeOf(Operation& op) { return Range(op.Input(0), op.Input(1), op.Input(2)); }

Value BroadcastArgs(Operation& op) {
  const int64_t rank = std::max(op.Input(0).size(0), op.Input(1).size(0));
  const auto aligned = [&](Value shape) {
    return Pad(shape, Ints({rank - shape.size(0)}), Ints({0}), PadMode::kConstant,
               Scalar(1, shape.dtype()));
  };
  const Value a = aligned(op.Input(0));
  return Select(Equal(a, Scalar(1, a.dtype())), aligned(op.Input(1)), a);
}

Value ReverseAxes(Operation& op) {
  Value x = op.Input(0);
  for (const int64_t axis : op.Axes(1)) x = Reverse(x, ResolveAxis(axis, x.rank()));
  return x;
}

Value ReverseSequences(Operation& op) {
  const auto& options = op.Options<schema::ReverseSequence>();
  return ReverseSequence(op.Input(0), op.Input(1), options.seq_dim(), options.batch_dim());
}

Value SpaceToBatchNd(Operation& op) {
  return SpaceToBatch(op.Input(0), op.Axes(1), op.Input(2), ZeroOf(op.OutputInfo()));
}

Value BatchToSpaceNd(Operation& op) { return BatchToSpace(op.Input(0), op.Axes(1), op.Input(2)); }

Value MoveToDepth(Operation& op) {
  return SpaceToDepth(op.Input(0), op.Options<schema::SpaceToDepth>().block_size());
}

Value MoveToSpace(Operation& op) {
  return DepthToSpace(op.Input(0), op.Options<schema::DepthToSpace>().block_size());
}

constexpr OpKind kOps[] = {
    {"BATCH_TO_SPACE_ND", BatchToSpaceNd},
    {"BROADCAST_ARGS", BroadcastArgs},
    {"BROADCAST_TO", Spread},
    {"CONCATENATION", Concatenation},
    {"DENSIFY", Densify},
    {"DEPTH_TO_SPACE", MoveToSpace},
    {"EXPAND_DIMS", AddAxis},
    {"FILL", FillWith},
    {"MIRROR_PAD", MirrorPad},
    {"PACK", Pack},
    {"PAD", PadConstant},
    {"PADV2", PadConstant},
    {"RANGE", RangeOf},
    {"RANK", Rank},
    {"RESHAPE", ReshapeTo},
    {"REVERSE_SEQUENCE", ReverseSequences},
    {"REVERSE_V2", ReverseAxes},
    {"SHAPE", ShapeOfInput},
    {"SPACE_TO_BATCH_ND", SpaceToBatchNd},
    {"SPACE_TO_DEPTH", MoveToDepth},
    {"SQUEEZE", SqueezeAxes},
    {"TILE", TileBy},
    {"TRANSPOSE", Permute},
    {"ZEROS_LIKE", Zeros},
};

}  // namespace

OpTable LayoutOps() { return kOps; }

}  // namespace vivace::tflite
