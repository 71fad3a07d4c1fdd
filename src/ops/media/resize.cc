#include "ops/media/resize.h"

#include <algorithm>

#include "base/copy_rows.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace {

void ResizeOp::Infer(Inference& shapes) const {
  Dims dims = shapes.dims(0);
  Dim& resized = dims[ResolveAxis(axis, dims.size())];
  shapes.Expect(1, {}, "the new size");
  const Dim size = shapes.contents(1)[0];
  if (resized == 0 || (size.known() && size.value() < 1)) {
    Fail<InputError>("axis {} of shape {} cannot be resized to {}", axis, dims, size);
  }
  resized = size;
  shapes.Set(0, dims);
}

void ResizeOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const AroundAxis around(x.shape(), ResolveAxis(axis, x.rank()));
  const int64_t size = y.dim(axis);
  const Resampler resampler(sampling, around.length, size);
  Tap* taps = frame.Scratch<Tap>(size * resampler.most_taps());
  if (sampling.method != Sampling::kNearest) {
    return resampler.Run(x.data<float>(), around.outer, around.inner, y.data<float>(), taps);
  }
  for (int64_t i = 0; i < size; ++i) resampler.TapsAt(i, taps + i);
  const size_t line = around.inner * SizeOf(x.dtype());
  const int64_t block = std::max<int64_t>((16 << 10) / (size * line), 8);
  for (int64_t outer = 0; outer < around.outer; outer += block) {
    for (int64_t i = 0; i < size; ++i) {
      CopyRows(x.bytes() + (outer * around.length + taps[i].index) * line, around.length * line,
               y.bytes() + (outer * size + i) * line, size * line,
               std::min(block, around.outer - outer), line);
    }
  }
}

bool ResizeOp::KeepsRowsApart(const Node& node) const { return WorksWithinRows(node, axis); }

Value ResizeAxis(Value x, int axis, Value size, const Sampling& sampling) {
  if (sampling.method != Sampling::kNearest) x = Cast(x, DType::kFloat32);
  return Emit(ResizeOp{axis, sampling}, {x, AsIndex(size)}, x.dtype());
}

Value Resize(Value x, Value size, const Sampling& sampling) {
  x = EnsureShape(x, Shape::Filled(4, kAnySize));
  const Values sizes = Unstack(EnsureShape(size, {2}), 0, 2);
  // The pass along the height works on whole rows and is the quicker, so it takes the larger
  // picture.
  const bool grows =
      x.dim(1).known() && sizes[0].literal() && IndexAt(*sizes[0].literal(), 0) > x.size(1);
  for (const int axis : {grows ? 2 : 1, grows ? 1 : 2})
    x = ResizeAxis(x, axis, sizes[axis - 1], sampling);
  return x;
}

}  // namespace vivace
