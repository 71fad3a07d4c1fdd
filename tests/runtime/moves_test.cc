// The kernels that move or pick elements, against the reference loops.

#include <algorithm>
#include <cmath>

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

void ForEachTypeAndShape(Values (*build)(Value x)) {
  for (const DType dtype : {DType::kFloat32, DType::kInt8, DType::kInt16, DType::kInt64}) {
    Twins twins([&](Module&) {
      return build(Cast(Input(DType::kFloat32, Dims{Dim(), Dim(), Dim(), Dim()}) * 100, dtype));
    });
    for (const Shape& shape :
         {Shape{3, 37, 19, 21}, {1, 130, 70, 3}, {2, 3, 1, 4099}, {700, 3, 5, 1}}) {
      twins.Run({Random(shape)});
    }
  }
}

TEST(Moves, EveryTranspose) {
  ForEachTypeAndShape([](Value x) {
    Values results;
    for (Shape order = {0, 1, 2, 3}; std::ranges::next_permutation(order).found;) {
      results.push_back(Transpose(x, order));
    }
    return results;
  });
}

TEST(Moves, SlicesPadsJoinsAndGathers) {
  ForEachTypeAndShape([](Value x) {
    Values results = {
        Pad(x, Ints({0, 1, 0, 2}), Ints({1, 2, 0, 0}), PadMode::kConstant, Scalar(7, x.dtype()))};
    for (int axis = 0; axis < 4; ++axis) {
      const Value some = Slice(x, axis, 1, kToEnd, 2);
      results.insert(results.end(),
                     {some, Reverse(x, axis), Slice(x, axis, 0, -1), Concat({x, some, x}, axis),
                      Gather(x, Ints({0, -1, -1, 0, 0}),
                             {.axis = axis, .out_of_range = OutOfRange::kCountFromEnd})});
    }
    return results;
  });
}

TEST(Moves, ALargeGatherChecksItsIndices) {
  Twins twins([](Module&) {
    return Values{Gather(Input(DType::kFloat32, Dims{Dim(), 5000}), Ints({0, 3}))};
  });
  EXPECT_THROW(twins.Run({Random({3, 5000})}), InputError);
}

TEST(Moves, TheFirstOfEqualExtremesIsPickedAndNeverNan) {
  Twins twins([](Module&) {
    const Value x = Input(DType::kFloat32, Dims{Dim(), Dim(), Dim()});
    Values results = {Mean(Floor(Select(Equal(x, x), x, Scalar(0, x.dtype()))), {0, 2})};
    for (int axis = 0; axis < 3; ++axis)
      results.insert(results.end(), {ArgMax(x, axis), ArgMin(x, axis)});
    return results;
  });
  for (const Shape& shape : {Shape{2, 3, 1001}, {21, 50, 21}, {5, 1, 3}, {3, 40, 16}}) {
    Tensor x = Random(shape);
    for (float& value : x.values<float>()) value = value > 0.7 ? NAN : std::round(value * 9);
    twins.Run({x});
    std::ranges::fill(x.values<float>(), NAN);
    twins.Run({x});
  }
}

}  // namespace
}  // namespace vivace
