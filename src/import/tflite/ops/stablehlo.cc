// The ops of StableHLO that TensorFlow Lite has kernels for, as in models from JAX and PyTorch.

#include "formats/flat.h"
#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/rearrange.h"
#include "ops/array/scatter.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace::tflite {
namespace {

Shape ListOf(const flatbuffers::Vector<int64_t>* numbers) {
  const std::vector<int64_t> list = Numbers(numbers);
  return {list.begin(), list.end()};
}

// A list with an entry for each axis of `x`. One that is left out is all `usual`.
Shape ForEachAxis(Value x, const Shape& list, int64_t usual) {
  if (list.empty()) return Shape::Filled(x.rank(), usual);
  if (list.size() != x.rank()) Fail<FormatError>("{} does not fit shape {}", list, x.dims());
  return list;
}

Value ScalarAt(Operation& op, int input) { return Reshape(op.Input(input), Ints({})); }

template <BinaryFn kFn>
Value Elementwise(Operation& op) {
  const bool of_bools = op.Input(0).dtype() == DType::kBool;
  const BinaryFn logical =
      kFn == BinaryFn::kAdd || kFn == BinaryFn::kMax ? BinaryFn::kOr : BinaryFn::kAnd;
  return Binary(of_bools ? logical : kFn, op.Real(0), op.Real(1));
}

// What a subgraph of one op makes of two scalars. With no op, it takes the second.
std::optional<ReduceFn> CombinerOf(Operation& op, int subgraph) {
  const Subgraph& body = op.context().file.subgraph(subgraph);
  if (body.operators.empty()) return std::nullopt;
  std::string_view name = body.operators.size() == 1 ? body.operators[0].name : "";
  if (name.starts_with("STABLEHLO_")) name.remove_prefix(name.find('_') + 1);
  if (name == "ADD") return ReduceFn::kSum;
  if (name == "MUL" || name == "MULTIPLY") return ReduceFn::kProduct;
  if (name == "MINIMUM" || name.ends_with("AND")) return ReduceFn::kMin;
  if (name == "MAXIMUM" || name == "LOGICAL_OR" || name == "OR") return ReduceFn::kMax;
  Fail<UnsupportedError>("it combines elements by other than a sum, product, minimum or maximum");
}

// Puts the elements along an axis `spacing` apart, with `fill` between them.
Value SpreadOut(Value x, int axis, Value spacing, Value fill) {
  const Value size = SizeOf(x, axis);
  const Value places = Iota(Maximum((size - 1) * spacing + 1, Int(0)));
  const Value is_own = Equal(Binary(BinaryFn::kMod, places, spacing), Int(0));
  const Value padded = PadAxis(x, axis, Int(0), Int(1), fill);
  return Gather(padded, Select(is_own, places / spacing, size), {.axis = axis});
}

// The same, then margins, which cut elements off if they are negative.
Value Padded(Value x, int axis, int64_t spacing, int64_t before, int64_t after, Value fill) {
  if (spacing < 1) Fail<FormatError>("its elements are {} apart", spacing);
  if (spacing > 1) x = SpreadOut(x, axis, Int(spacing), fill);
  const auto positive = [](Value count) { return Maximum(count, Int(0)); };
  x = PadAxis(x, axis, positive(Int(before)), positive(Int(after)), fill);
  return Slice(x, axis, positive(Neg(Int(before))),
               positive(SizeOf(x, axis) - positive(Neg(Int(after)))));
}

Value Dilate(Operation& op) {
  Value x = op.Input(0);
  const Value spacings = Cast(EnsureShape(op.Input(1), {x.rank()}), DType::kInt64);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value spacing = At(spacings, 0, axis);
    if (spacing.literal() && IndexAt(*spacing.literal(), 0) == 1) continue;
    x = SpreadOut(x, axis, spacing, ScalarAt(op, 2));
  }
  return x;
}

Value PadEachAxis(Operation& op) {
  const auto& options = op.Options<schema::HloPad>();
  Value x = op.Input(0);
  const Shape before = ForEachAxis(x, ListOf(options.before()), 0);
  const Shape after = ForEachAxis(x, ListOf(options.after()), 0);
  const Shape between = ForEachAxis(x, ListOf(options.between()), 0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t spacing = (Dim(between[axis]) + 1).value();
    x = Padded(x, axis, spacing, before[axis], after[axis], ScalarAt(op, 1));
  }
  return x;
}

// Each of these functions may be applied one axis after another. `first` is folded into each
// result.
Value ReduceWindows(ReduceFn fn, Value x, Value first, const Shape& taps, const Shape& strides,
                    const Shape& dilations) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Window window = {.strides = {ForEachAxis(x, strides, 1)[axis]},
                           .dilations = {ForEachAxis(x, dilations, 1)[axis]}};
    const int64_t count = ForEachAxis(x, taps, 1)[axis];
    if (count == 1 && window.strides[0] == 1) continue;
    x = Reduce(fn, SlidingWindows(x, axis, count, window), {axis + 1});
  }
  return Reduce(fn, Stack({x, BroadcastTo(first, ShapeOf(x))}, 0), {0});
}

Value ReduceWindow(Operation& op) {
  using enum ReduceFn;
  constexpr ReduceFn kFunctions[] = {kSum, kProduct, kMin, kMax, kMin, kMax};
  const auto place = static_cast<size_t>(op.Options<schema::ReduceWindow>().function()) - 1;
  if (place >= std::size(kFunctions)) Fail<FormatError>("it names no function");
  return ReduceWindows(kFunctions[place], op.Input(0), ScalarAt(op, 1), op.Axes(2), op.Axes(3),
                       op.Axes(4));
}

Value PadAndReduceWindow(Operation& op) {
  const auto& options = op.Options<schema::HloReduceWindow>();
  const std::optional<ReduceFn> fn = CombinerOf(op, options.subgraph());
  if (!fn || op.input_count() != 2)
    Fail<UnsupportedError>("it must combine the elements of one tensor");
  Value x = op.Input(0);
  const Shape spacings = ForEachAxis(x, ListOf(options.spacings()), 1);
  std::vector<int64_t> margins = Numbers(options.margins());
  margins.resize(size_t{2} * x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t* pair = &margins[size_t{2} * axis];
    x = Padded(x, axis, spacings[axis], pair[0], pair[1], ScalarAt(op, 1));
  }
  return ReduceWindows(*fn, x, ScalarAt(op, 1), ListOf(options.taps()), ListOf(options.strides()),
                       ListOf(options.dilations()));
}

// How a gather or a scatter cuts a window out of a table at each of its indices.
class Windows {
 public:
  template <typename Options>
  Windows(Value table, Value indices, const Options& options, const Shape& dropped_axes)
      : indices_(Cast(AsIndex(indices), DType::kInt64)),
        indexed_axes_(ListOf(options.indexed_axes())) {
    const int64_t last = options.index_vector_axis();
    indices_ = last == indices.rank() ? ExpandDims(indices_, -1)
                                      : MoveAxis(indices_, ResolveAxis(last, indices.rank()), -1);
    const Shape window_axes = ListOf(options.window_axes());
    const PerAxis<bool> dropped = MarkAxes(dropped_axes, table.rank());
    if (std::ranges::count(dropped, false) != window_axes.size()) {
      Fail<FormatError>("windows along {} do not fit shape {}", window_axes, table.dims());
    }
    rank_ = indices_.rank() - 1 + window_axes.size();
    for (int axis = 0, next = 0; axis < table.rank(); ++axis) {
      places_.push_back(dropped[axis] ? -1 : ResolveAxis(window_axes[next++], rank_));
    }
  }

  // The axis of all the windows together that runs along an axis of the table, or -1.
  int PlaceOf(int axis) const { return places_[axis]; }

  // Where each window starts along an axis of the table. It broadcasts to all the windows.
  Value Starts(int axis) const {
    const auto entry = std::ranges::find(indexed_axes_, axis);
    if (entry == indexed_axes_.end()) return Int(0);
    Value starts = At(indices_, -1, entry - indexed_axes_.begin());
    for (int place = 0; place < rank_; ++place) {
      if (std::ranges::count(places_, place) > 0) starts = ExpandDims(starts, place);
    }
    return starts;
  }

  // The same for the positions within a window of this size.
  Value Offsets(int axis, Value size) const {
    if (places_[axis] < 0) return Int(0);
    std::vector<int64_t> shape(rank_, 1);
    shape[places_[axis]] = -1;
    return Reshape(Iota(size), Ints(shape));
  }

 private:
  Value indices_;  // With each index along the last axis.
  Shape indexed_axes_;
  PerAxis<int> places_;
  int rank_;
};

// A window that would stick out of the table is moved back in.
Value GatherWindows(Operation& op) {
  const auto& options = op.Options<schema::HloGather>();
  const Value table = op.Input(0);
  const Windows windows(table, op.Input(1), options, ListOf(options.collapsed_axes()));
  const Shape sizes = ForEachAxis(table, ListOf(options.sizes()), 1);
  Value places = Int(0);
  for (int axis = 0; axis < table.rank(); ++axis) {
    const Value length = SizeOf(table, axis);
    const Value starts = Minimum(Maximum(windows.Starts(axis), Int(0)), length - Int(sizes[axis]));
    places = places * length + starts + windows.Offsets(axis, Int(sizes[axis]));
  }
  return Gather(Reshape(table, {-1}), places);
}

// Updates that fall outside go to a spare element, which is then dropped.
Value ScatterWindows(Operation& op) {
  const auto& options = op.Options<schema::HloScatter>();
  const Value table = op.Input(0);
  const Value updates = op.Input(2);
  const Windows windows(table, op.Input(1), options, ListOf(options.inserted_axes()));
  Value places = Fill(ShapeOf(updates), 0, DType::kInt64);
  Value inside = Scalar(1, DType::kBool);
  for (int axis = 0; axis < table.rank(); ++axis) {
    const int place = windows.PlaceOf(axis);
    const Value positions =
        windows.Starts(axis) + windows.Offsets(axis, place < 0 ? Int(1) : SizeOf(updates, place));
    const Value length = SizeOf(table, axis);
    inside = And(inside, And(GreaterEqual(positions, Int(0)), Less(positions, length)));
    places = places * length + positions;
  }
  const Value flat = Reshape(table, {-1});
  const Value written = ScatterNd(PadAxis(flat, 0, Int(0), Int(1)),
                                  Reshape(Select(inside, places, SizeOf(flat, 0)), {-1, 1}),
                                  Reshape(updates, {-1}), CombinerOf(op, options.subgraph()));
  return Reshape(Slice(written, 0, 0, -1), ShapeOf(table));
}

constexpr OpKind kOps[] = {
    {"DILATE", Dilate},
    {"REDUCE_WINDOW", ReduceWindow},
    {"STABLEHLO_ADD", Elementwise<BinaryFn::kAdd>},
    {"STABLEHLO_AND", Elementwise<BinaryFn::kAnd>},
    {"STABLEHLO_GATHER", GatherWindows},
    {"STABLEHLO_MAXIMUM", Elementwise<BinaryFn::kMax>},
    {"STABLEHLO_MINIMUM", Elementwise<BinaryFn::kMin>},
    {"STABLEHLO_MULTIPLY", Elementwise<BinaryFn::kMul>},
    {"STABLEHLO_PAD", PadEachAxis},
    {"STABLEHLO_REDUCE_WINDOW", PadAndReduceWindow},
    {"STABLEHLO_SCATTER", ScatterWindows},
    {"STABLEHLO_SHIFT_LEFT", Elementwise<BinaryFn::kShiftLeft>},
};

}  // namespace

OpTable StableHloOps() { return kOps; }

}  // namespace vivace::tflite
