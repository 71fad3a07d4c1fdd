#include <algorithm>

#include "import/keras/functions/common.h"

namespace vivace::keras {
namespace {

Object ReshapeFunction(const Call& call) { return Reshape(call.value(0), call[1].ToShape()); }

Object BatchFlatten(const Call& call) {
  return Reshape(call.value(0), {SizeOf(call.value(0), 0), -1});
}

Object ExpandDimsFunction(const Call& call) {
  Value x = call.value(0);
  const Shape axes = call[1].AsAxes();
  const PerAxis<bool> is_new = MarkAxes(axes, Shape::Filled(x.rank() + axes.size(), 0).size());
  for (int axis = 0; axis < is_new.size(); ++axis) {
    if (is_new[axis]) x = ExpandDims(x, axis);
  }
  return x;
}

Object SqueezeFunction(const Call& call) {
  const Shape axes = call[1].is_none() ? Shape() : call[1].AsAxes();
  return axes.empty() ? SqueezeAll(call.value(0)) : Squeeze(call.value(0), axes);
}

void RefuseConjugate(Value x, const Object& conjugate) {
  if (conjugate.AsBool() && x.dtype() == DType::kComplex64)
    Fail<UnsupportedError>("conjugate is not computed");
}

Object TransposeFunction(const Call& call) {
  RefuseConjugate(call.value(0), call[2]);
  Shape order = AxesOrAll(call[1], call.value(0));
  if (call[1].is_none()) std::reverse(order.begin(), order.end());
  return Transpose(call.value(0), order);
}

Object SwapAxes(const Call& call) {
  const Value x = call.value(0);
  Shape order = AxesOrAll({}, x);
  std::swap(order[ResolveAxis(call[1].AsInt(), x.rank())],
            order[ResolveAxis(call[2].AsInt(), x.rank())]);
  return Transpose(x, order);
}

Object MatrixTranspose(const Call& call) {
  RefuseConjugate(call.value(0), call[1]);
  return MoveAxis(call.value(0), -1, -2);
}

Object MoveAxisFunction(const Call& call) {
  const Value x = call.value(0);
  const Shape from = call[1].AsAxes();
  const Shape to = call[2].AsAxes();
  if (from.size() != to.size()) Fail<FormatError>("axes {} and {} do not pair up", from, to);
  Shape order = Shape::Filled(x.rank(), -1);
  for (int i = 0; i < from.size(); ++i)
    order[ResolveAxis(to[i], x.rank())] = ResolveAxis(from[i], x.rank());
  const PerAxis<bool> moved = MarkAxes(from, x.rank());
  int next = 0;
  for (int64_t& axis : order) {
    while (axis < 0 && next < x.rank() && moved[next]) ++next;
    if (axis < 0) axis = next++;
  }
  return Transpose(x, order);
}

Values Parts(const Object& list) {
  if (list.is_tensor()) return {list.ToValue()};
  if (list.items().empty()) Fail<FormatError>("it is given no tensors");
  return Promoted(list.items());
}

Object ConcatFunction(const Call& call) { return Concat(Parts(call[0]), call[1].AsAxis()); }
Object StackFunction(const Call& call) { return Stack(Parts(call[0]), call[1].AsAxis()); }

// The last input is the axis, unless that is a keyword.
Object RawConcat(const Call& call) {
  if (!call[1].is_none()) return ConcatFunction(call);
  const Object::Items& inputs = call[0].items();
  if (inputs.empty()) Fail<FormatError>("it is given no tensors");
  return ConcatFunction(
      {{Object::List(Object::Items(inputs.begin(), inputs.end() - 1)), inputs.back()}});
}

int PartCount(int64_t count) {
  constexpr int64_t kMost = 1 << 16;
  if (count < 1 || count > kMost)
    Fail<FormatError>("a tensor cannot be split into {} parts", count);
  return static_cast<int>(count);
}

// TensorFlow takes the sizes of the parts, and NumPy the places between them.
Object SplitBySize(const Call& call) {
  const Value x = call.value(0);
  if (call[1].is_number())
    return Object::List(Split(x, call[2].AsAxis(), PartCount(call[1].AsInt())));
  return Object::List(SplitBySizes(x, call[2].AsAxis(), call[1].AsInts()));
}

Object SplitAt(const Call& call) {
  if (call[1].is_number()) return SplitBySize(call);
  std::vector<int64_t> ends = call[1].AsInts();
  ends.push_back(kToEnd);
  Values parts;
  for (int64_t begin = 0; const int64_t end : ends)
    parts.push_back(Slice(call.value(0), call[2].AsAxis(), std::exchange(begin, end), end));
  return Object::List(parts);
}

Object UnstackFunction(const Call& call) {
  const int axis = call[2].AsAxis();
  const int64_t count = call[1].is_none() ? call.value(0).size(axis) : call[1].AsInt();
  return Object::List(Unstack(call.value(0), axis, PartCount(count)));
}

// Whichever of the tensor and the counts is shorter is extended at its front.
Object TileFunction(const Call& call) {
  Value x = call.value(0);
  Value counts = call[1].ToShape();
  while (x.rank() < counts.size(0)) x = ExpandDims(x, 0);
  while (counts.size(0) < x.rank()) counts = MakeShape({1, counts});
  return Tile(x, counts);
}

Object RepeatFunction(const Call& call) {
  if (call[1].AsInts().size() != 1)
    Fail<UnsupportedError>("it is computed only with one count for all elements");
  return Repeat(FlatUnless(call[2], call.value(0)), call[2].Or(0).AsAxis(), call[1].AsInt());
}

Object RepeatRows(const Call& call) {
  return Tile(ExpandDims(call.value(0), 1), MakeShape({1, call[1].ToSize(), 1}));
}

Object PadFunction(const Call& call) {
  const Value x = call.value(0);
  const Value widths =
      BroadcastTo(Cast(call[1].ToValue(DType::kInt64), DType::kInt64), Ints({x.rank(), 2}));
  PadMode mode = PadMode::kConstant;
  if (call[2] == "reflect" || call[2] == "REFLECT") {
    mode = PadMode::kReflect;
  } else if (call[2] == "symmetric" || call[2] == "SYMMETRIC") {
    mode = PadMode::kSymmetric;
  } else if (!(call[2] == "constant" || call[2] == "CONSTANT")) {
    Fail<UnsupportedError>("mode {} is not computed", Quote(call[2].AsString()));
  }
  const bool has_fill = mode == PadMode::kConstant && !call[3].is_none();
  return Pad(x, At(widths, 1, 0), At(widths, 1, 1), mode,
             has_fill ? call[3].ToValue(x.dtype()) : Value());
}

Object Flip(const Call& call) {
  Value x = call.value(0);
  for (const int64_t axis : AxesOrAll(call[1], x)) x = Reverse(x, static_cast<int>(axis));
  return x;
}

Object Roll(const Call& call) {
  if (call[2].is_sequence()) {
    const Object::Items shifts = call[1].Flatten();
    Object y = call[0];
    for (size_t i = 0; const Object& axis : call[2].items()) {
      if (shifts.empty()) Fail<FormatError>("it is given no shift");
      y = Roll({{y, shifts[i++ % shifts.size()], axis.AsInt()}});
    }
    return y;
  }
  const Value x = FlatUnless(call[2], call.value(0));
  const int axis = call[2].Or(0).AsAxis();
  const Value cut = Binary(BinaryFn::kFloorMod, Neg(call[1].ToSize().ToValue()), SizeOf(x, axis));
  return Reshape(Concat({Slice(x, axis, cut), Slice(x, axis, 0, cut)}, axis),
                 ShapeOf(call.value(0)));
}

Object BroadcastFunction(const Call& call) { return BroadcastTo(call.value(0), call[1].ToShape()); }

Object ShapeFunction(const Call& call) {
  return Cast(ShapeOf(call.value(0)), call[1].Or("int32").AsDType());
}

// A tuple of integers. Keras 3 has tensors for those that are not known, and Keras 2 has None.
template <bool kComputesUnknown>
Object ShapeTuple(const Call& call) {
  const Value x = call.value(0);
  Object::Items sizes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis).known()) {
      sizes[axis] = x.size(axis);
    } else if (kComputesUnknown) {
      sizes[axis] = Cast(SizeOf(x, axis), DType::kInt32);
    }
  }
  return Object::Tuple(sizes);
}

Object EnsureShapeFunction(const Call& call) {
  if (!call[1].is_sequence()) return call.value(0);
  Shape declared;
  for (const Object& size : call[1].items())
    declared.push_back(size.is_number() ? size.AsInt() : kAnySize);
  return EnsureShape(call.value(0), declared);
}

Object SizeFunction(const Call& call) {
  return Cast(ReduceAll(ReduceFn::kProduct, ShapeOf(call.value(0))), call[1].Or("int32").AsDType());
}

constexpr FunctionKind kFunctions[] = {
    {"reshape", "x|tensor shape|newshape", ReshapeFunction},
    {"K.flatten ops.ravel", "x",
     [](const Call& call) -> Object { return Reshape(call.value(0), {-1}); }},
    {"K.batch_flatten", "x", BatchFlatten},
    {"expand_dims", "x|input axis|dim=-1", ExpandDimsFunction},
    {"squeeze", "x|input axis|squeeze_dims", SqueezeFunction},
    {"transpose K.permute_dimensions", "x|a perm|axes|pattern conjugate", TransposeFunction},
    {"ops.swapaxes", "x axis1 axis2", SwapAxes},
    {"tf.matrix_transpose", "a conjugate", MatrixTranspose},
    {"ops.moveaxis", "x source destination", MoveAxisFunction},
    {"tf.concat ops.concatenate", "values|xs axis=0", ConcatFunction},
    {"K.concatenate", "tensors axis=-1", ConcatFunction},
    {"raw.ConcatV2", "*values axis", RawConcat},
    {"stack", "values|x axis=0", StackFunction},
    {"raw.Pack", "*values axis=0", StackFunction},
    {"tf.split raw.SplitV", "value num_or_size_splits|size_splits axis=0 num|num_split",
     SplitBySize},
    {"raw.Split", "axis value num_split",
     [](const Call& call) {
       return SplitBySize({{call[1], call[2], call[0]}});
     }},
    {"ops.split", "x indices_or_sections axis=0", SplitAt},
    {"unstack raw.Unpack", "value|x num axis=0", UnstackFunction},
    {"tile", "x|input multiples|repeats|n", TileFunction},
    {"repeat K.repeat_elements", "x|input repeats|rep axis", RepeatFunction},
    {"K.repeat", "x n", RepeatRows},
    {"pad", "x|tensor|input paddings|pad_width mode=\"constant\" constant_values", PadFunction},
    {"raw.MirrorPad", "input paddings mode fill", PadFunction},
    {"raw.PadV2", "input paddings constant_values",
     [](const Call& call) {
       return PadFunction({{call[0], call[1], "constant", call[2]}});
     }},
    {"reverse ops.flip raw.ReverseV2", "x|tensor axis|axes", Flip},
    {"roll", "x|input shift axis", Roll},
    {"broadcast_to", "x|input shape", BroadcastFunction},
    {"shape", "x|input out_type", ShapeFunction},
    {"ops.shape", "x", ShapeTuple<true>},
    {"K.int_shape", "x", ShapeTuple<false>},
    {"size", "x|input out_type", SizeFunction},
    {"ndim tf.rank", "x|input", [](const Call& call) -> Object { return call.value(0).rank(); }},
    {"tf.ensure_shape", "x|input shape", EnsureShapeFunction},
    {"identity stop_gradient ops.copy operator.pos", "x|input|variable|variables",
     [](const Call& call) -> Object { return call.value(0); }},
};

}  // namespace

FunctionTable ShapingFunctions() { return kFunctions; }

}  // namespace vivace::keras
