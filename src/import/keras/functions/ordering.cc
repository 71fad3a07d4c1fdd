// Sorting, spectra, and other functions that move elements about.

#include "import/keras/functions/common.h"
#include "ops/array/scatter.h"
#include "ops/array/sort.h"
#include "ops/math/complex.h"
#include "ops/math/fourier.h"

namespace vivace::keras {
namespace {

Object Largest(const Call& call) {
  const Ranking ranking = TopK(call.value(0), call[1].ToSize().ToValue());
  return Object::Tuple({ranking.values, ranking.indices});
}

Ranking Sorted(const Call& call) {
  return Sort(FlatUnless(call[1], call.value(0)), call[1].Or(0).AsAxis());
}

// Keras has a complex tensor as its two parts.
template <int kAxes>
Object Spectrum(const Call& call) {
  const Values parts = call[0].ToValues();
  if (parts.size() != 2) Fail<FormatError>("it takes a real and an imaginary part");
  const Value z = Fourier(Complex(parts[0], parts[1]), kAxes);
  return Object::Tuple({RealPart(z), ImaginaryPart(z)});
}

Object SliceUpdate(const Call& call) {
  const Value x = call.value(0);
  const Value updates = Cast(call.value(2), x.dtype());
  const Value before = call[1].ToShape();
  const Value after = ShapeOf(x) - ShapeOf(updates) - before;
  const Value inside = Pad(Fill(ShapeOf(updates), 1, DType::kBool), before, after);
  return Select(inside, Pad(updates, before, after), x);
}

Object SegmentSum(const Call& call) {
  const Value ids = Cast(call.value(1), DType::kInt64);
  const Value count =
      call[2].is_none() ? ReduceAll(ReduceFn::kMax, ids) + 1 : call[2].ToSize().ToValue();
  return SegmentReduce(ReduceFn::kSum, call.value(0), ids, count);
}

Object Outer(const Call& call) {
  const Values pair = Promoted({call[0], call[1]});
  return Reshape(pair[0], {-1, 1}) * Reshape(pair[1], {1, -1});
}

constexpr FunctionKind kFunctions[] = {
    {"top_k", "x|input k=1 sorted is_stable", Largest},
    {"ops.sort", "x axis=-1", [](const Call& call) -> Object { return Sorted(call).values; }},
    {"ops.argsort", "x axis=-1", [](const Call& call) -> Object { return Sorted(call).indices; }},
    {"ops.fft", "x", Spectrum<1>},
    {"ops.fft2", "x", Spectrum<2>},
    {"ops.slice_update", "inputs start_indices updates", SliceUpdate},
    {"ops.segment_sum", "data segment_ids num_segments sorted", SegmentSum},
    {"ops.outer", "x1 x2", Outer},
};

}  // namespace

FunctionTable OrderingFunctions() { return kFunctions; }

}  // namespace vivace::keras
