#include "ops/array/scatter.h"

#include <algorithm>

#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/reducer.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

// Folds a row of `from` into a row of `into`. The choice is made once, so that each loop
// vectorises.
template <typename T>
void FoldRow(ReduceFn fn, const T* from, int64_t count, T* into) {
  const auto fold = [&](auto with) {
    for (int64_t i = 0; i < count; ++i) into[i] = with(into[i], from[i]);
  };
  if (fn <= ReduceFn::kMean) return fold([](T a, T b) { return arithmetic::Add(a, b); });
  if (fn == ReduceFn::kProduct) return fold([](T a, T b) { return arithmetic::Mul(a, b); });
  if (fn == ReduceFn::kMin) return fold([](T a, T b) { return arithmetic::Min(a, b); });
  fold([](T a, T b) { return arithmetic::Max(a, b); });
}

struct ScatterNdOp {
  static constexpr OpTraits kTraits = {.name = "ScatterNd", .updates_input = true};
  std::optional<ReduceFn> fn;

  std::string Attributes() const { return std::string(fn ? NameOf(*fn) : "assign"); }

  static void Infer(Inference& shapes) {
    shapes.Set(0, shapes.dims(0));
    if (const auto picked = PickedDims(shapes.dims(0), shapes.dims(1))) {
      shapes.Expect(2, *picked, "the updates");
    }
  }

  void Evaluate(Frame& frame) const {
    const TensorView& indices = frame.input(1);
    const TensorView& updates = frame.input(2);
    const TensorView& out = frame.output();
    if (out.bytes() != frame.input(0).bytes()) Convert(frame.input(0), out);
    if (updates.size() == 0) return;
    const int64_t count = SizeBetween(indices.shape(), 0, indices.rank() - 1);
    const int64_t width = updates.size() / count;
    const size_t bytes = width * SizeOf(out.dtype());
    for (int64_t i = 0; i < count; ++i) {
      const int64_t place = PickedPlace(out.shape(), indices, i);
      if (UndoLog* log = frame.log()) log->Save(out.bytes() + place * bytes, bytes);
      if (!fn) {
        CopyBytes(updates.bytes() + i * bytes, bytes, out.bytes() + place * bytes);
        continue;
      }
      VisitNumber(out.dtype(), [&]<typename T>(T) {
        FoldRow(*fn, updates.data<T>() + i * width, width, out.data<T>() + place * width);
      });
    }
  }
};

void CheckSorted(const TensorView& ids) {
  for (int64_t i = 0, previous = 0; i < ids.size(); previous = IndexAt(ids, i++)) {
    if (IndexAt(ids, i) < previous) {
      Fail<InputError>("the segment ids fall from {} to {}, but must be sorted and not negative",
                       previous, IndexAt(ids, i));
    }
  }
}

template <typename T>
T StartOfSegment(ReduceFn fn) {
  if (fn == ReduceFn::kMin) return std::numeric_limits<T>::max();
  if (fn == ReduceFn::kMax) return std::numeric_limits<T>::lowest();
  return fn == ReduceFn::kProduct ? 1 : 0;
}

Value Segments(SegmentReduceOp op, Value x, Value ids, Value count) {
  const Value wide = Widened(x);
  return Cast(Emit(op, {wide, AsIndex(ids), AsIndex(count)}, wide.dtype()), x.dtype());
}

}  // namespace

std::string SegmentReduceOp::Attributes() const {
  return fmt::format("{}{}", NameOf(fn), sorted ? ", sorted" : "");
}

void SegmentReduceOp::Infer(Inference& shapes) {
  const Dims x = shapes.dims(0);
  const Dims ids = shapes.dims(1);
  if (ids.size() > x.size() || !Unify(ids, x.Sub(0, ids.size()))) {
    Fail<InputError>("segment ids of shape {} do not fit a tensor of shape {}", ids, x);
  }
  shapes.Expect(2, {}, "the number of segments");
  Dims result = x.From(ids.size());
  result.Insert(0, shapes.ranked(2) ? shapes.contents(2)[0] : Dim());
  shapes.Set(0, result);
}

void SegmentReduceOp::Evaluate(Frame& frame) const {
  const TensorView& ids = frame.input(1);
  const TensorView& out = frame.output();
  const int64_t segments = out.dim(0);
  const int64_t width = SizeBetween(out.shape(), 1, out.rank());
  if (sorted) CheckSorted(ids);
  if (width == 0) return;
  auto* sizes = frame.Scratch<int64_t>(segments);
  std::fill_n(sizes, segments, 0);
  VisitNumber(out.dtype(), [&]<typename T>(T) {
    const bool extreme = sorted && fn >= ReduceFn::kMin;
    std::fill_n(out.data<T>(), out.size(), extreme ? T{0} : StartOfSegment<T>(fn));
    for (int64_t i = 0; i < ids.size(); ++i) {
      if (IndexAt(ids, i) < 0) continue;
      const int64_t id = CheckedIndex(IndexAt(ids, i), segments);
      const T* row = frame.in<T>(0) + i * width;
      if (sizes[id]++ == 0 && extreme) std::copy_n(row, width, out.data<T>() + id * width);
      FoldRow(fn, row, width, out.data<T>() + id * width);
    }
    for (int64_t i = 0; fn == ReduceFn::kMean && i < out.size(); ++i) {
      out.data<T>()[i] /= static_cast<T>(std::max<int64_t>(sizes[i / width], 1));
    }
  });
}

Value ScatterNd(Value target, Value indices, Value updates, std::optional<ReduceFn> fn) {
  RequireSameDType(target, updates);
  const Value wide = fn ? Widened(target) : target;
  const Values inputs = {wide, AsIndex(indices), Cast(updates, wide.dtype())};
  return Cast(Emit(ScatterNdOp{fn}, inputs, wide.dtype()), target.dtype());
}

Value SegmentReduce(ReduceFn fn, Value x, Value ids, Value count) {
  return Segments({fn, false}, x, ids, count);
}

Value SortedSegmentReduce(ReduceFn fn, Value x, Value ids) {
  ids = EnsureShape(Cast(AsIndex(ids), DType::kInt64), {kAnySize});
  const Value last = Maximum(Reduce(ReduceFn::kMax, ids, {0}), Int(-1));
  return Segments({fn, true}, x, ids, last + 1);
}

}  // namespace vivace
