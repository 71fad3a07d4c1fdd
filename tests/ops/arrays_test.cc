// The expected values are worked out by hand, from NumPy's and TensorFlow's definitions.

#include <cmath>

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/control/control.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/media/resize.h"
#include "ops/nn/convolution.h"
#include "ops/nn/normalize.h"
#include "ops/nn/pooling.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

Tensor F(const Shape& shape, std::initializer_list<float> values) {
  return Tensor::Of(shape, values);
}
Tensor I(const Shape& shape, std::initializer_list<int64_t> values) {
  return Tensor::Of(shape, values);
}
Value Floats(std::initializer_list<float> values) {
  return Literal(F({std::ssize(values)}, values));
}
Value Matrix() { return Literal(F({2, 3}, {1, 2, 3, 4, 5, 6})); }
Value Line(std::initializer_list<float> values) { return Reshape(Floats(values), {1, -1, 1}); }
Value Filter(std::initializer_list<float> values) { return Reshape(Floats(values), {-1, 1, 1}); }

struct Example {
  const char* name;
  Value (*build)();
  Tensor expected;
};

void Check(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    SCOPED_TRACE(example.name);
    ExpectClose(ComputeOne(example.build), example.expected);
  }
}

TEST(Ops, Arithmetic) {
  using enum BinaryFn;
  Check({
      {"broadcast",
       [] {
         return Matrix() * Reshape(Floats({1, 10}), {2, 1});
       },
       F({2, 3}, {1, 2, 3, 40, 50, 60})},
      {"div",
       [] {
         return Ints({7, -7, INT64_MIN}) / Ints({2, 2, -1});
       },
       I({3}, {3, -3, INT64_MIN})},
      {"floor div",
       [] {
         return Binary(kFloorDiv, Ints({7, -7, -8}), Int(2));
       },
       I({3}, {3, -4, -4})},
      {"floor mod",
       [] {
         return Binary(kFloorMod, Ints({7, -7}), Ints({-3, 3}));
       },
       I({2}, {-2, 2})},
      {"pow",
       [] {
         return Pow(Ints({2, -3}), Ints({10, 3}));
       },
       I({2}, {1024, -27})},
      {"max of NaN",
       [] {
         return Maximum(Floats({NAN, 1}), Floats({0, NAN}));
       },
       F({2}, {NAN, NAN})},
      {"round",
       [] {
         return Unary(UnaryFn::kRound, Floats({0.5, 1.5, -2.5}));
       },
       F({3}, {0, 2, -2})},
      {"uint8 wraps", [] { return Scalar(200, DType::kUInt8) + 100; }, Tensor::Scalar<uint8_t>(44)},
      {"select",
       [] {
         return Select(Less(Floats({1, 3}), Floats({2})), Ints({5}), Ints({6, 7}));
       },
       I({2}, {5, 7})},
  });
}

TEST(Ops, Layout) {
  Check({
      {"transpose",
       [] {
         return Transpose(Matrix(), {1, 0});
       },
       F({3, 2}, {1, 4, 2, 5, 3, 6})},
      {"stack",
       [] {
         return Stack({Floats({1, 2}), Floats({3, 4})}, -1);
       },
       F({2, 2}, {1, 3, 2, 4})},
      {"tile",
       [] {
         return Tile(Reshape(Floats({1, 2}), {2, 1}), Ints({2, 3}));
       },
       F({4, 3}, {1, 1, 1, 2, 2, 2, 1, 1, 1, 2, 2, 2})},
      {"repeat",
       [] {
         return Repeat(Floats({1, 2}), 0, 2);
       },
       F({4}, {1, 1, 2, 2})},
      {"pad", [] { return Pad(Floats({1}), Ints({1}), Ints({2})); }, F({4}, {0, 1, 0, 0})},
      {"reflect",
       [] {
         return Pad(Matrix(), Ints({1, 2}), Ints({0, 0}), PadMode::kReflect);
       },
       F({3, 5}, {6, 5, 4, 5, 6, 3, 2, 1, 2, 3, 6, 5, 4, 5, 6})},
      {"symmetric",
       [] {
         return Pad(Floats({1, 2, 3}), Ints({1}), Ints({2}), PadMode::kSymmetric);
       },
       F({6}, {1, 1, 2, 3, 3, 2})},
      {"flatten nothing",
       [] {
         return Reshape(Literal(F({0, 2, 3}, {})), {0, -1});
       },
       F({0, 6}, {})},
  });
}

TEST(Ops, Indexing) {
  Check({
      {"backwards by two", [] { return Slice(Matrix(), 1, -1, -100, -2); },
       F({2, 2}, {3, 1, 6, 4})},
      {"x[None, ..., -1]",
       [] {
         return Subscript(Matrix(),
                          {{Index::kNewAxis}, {Index::kEllipsis}, {Index::kPosition, -1}});
       },
       F({1, 2}, {3, 6})},
      {"the rest",
       [] {
         return SplitBySizes(Matrix(), 1, {-1, 1})[0];
       },
       F({2, 2}, {1, 2, 4, 5})},
      {"batched gather",
       [] {
         return Gather(Matrix(), Ints({2, 0}), {.axis = 1, .batch_axes = 1});
       },
       F({2}, {3, 4})},
      {"where",
       [] {
         return Where(Literal(F({2, 2}, {0, 3, NAN, 0})));
       },
       I({2, 2}, {0, 1, 1, 0})},
      {"gather_nd",
       [] {
         return GatherNd(Matrix(), Literal(I({1, 2}, {1, 2})));
       },
       F({1}, {6})},
      {"range", [] { return Range(Int(5), Int(0), Int(-2)); }, I({3}, {5, 3, 1})},
      {"one hot",
       [] {
         return Cast(OneHot(Ints({1, 7}), Int(2)), DType::kInt64);
       },
       I({2, 2}, {0, 1, 0, 0})},
      {"first row of a list",
       [] {
         return SetRow(Literal(F({2, 0}, {})), Int(1), Floats({7}));
       },
       F({2, 1}, {0, 7})},
  });
}

TEST(Ops, Reductions) {
  Check({
      {"mean", [] { return Mean(Matrix(), {0}, true); }, F({1, 3}, {2.5, 3.5, 4.5})},
      {"mean of nothing", [] { return Mean(Floats({}), {0}); }, F({}, {NAN})},
      {"any of nothing", [] { return ReduceAll(ReduceFn::kMax, Cast(Floats({}), DType::kBool)); },
       Tensor::Scalar(false)},
      {"first largest",
       [] {
         return ArgMax(Floats({1, 5, 5}), 0);
       },
       I({}, {1})},
      {"scan",
       [] {
         return Scan(ReduceFn::kSum, Matrix(), 1, {true, true});
       },
       F({2, 3}, {5, 3, 0, 11, 6, 0})},
      {"softmax",
       [] {
         return Softmax(Log(Reshape(Floats({1, 3}), {2, 1})), 0);
       },
       F({2, 1}, {0.25, 0.75})},
      {"standardize",
       [] {
         return Standardize(Floats({1, 5}), {0}, 12);
       },
       F({2}, {-0.5, 0.5})},
  });
}

TEST(Ops, Products) {
  Check({
      {"a b'", [] { return MatMul(Matrix(), Matrix(), {.b = true}); }, F({2, 2}, {14, 32, 32, 77})},
      {"row dots",
       [] {
         return Einsum("ij,ij->i", {Matrix(), Matrix()});
       },
       F({2}, {14, 77})},
      {"outer",
       [] {
         return Einsum("b,a", {Floats({1, 2}), Floats({3, 4})});
       },
       F({2, 2}, {3, 6, 4, 8})},
      {"ellipsis",
       [] {
         return Einsum("...j,j->...", {Matrix(), Floats({1, 0, 1})});
       },
       F({2}, {4, 10})},
  });
}

TEST(Ops, Windows) {
  Check({
      {"same pads at the end",
       [] {
         return Convolve(Line({1, 2, 3}), Filter({1, 10}), {.same = true});
       },
       F({1, 3, 1}, {21, 32, 3})},
      {"dilated",
       [] {
         return Convolve(Line({1, 2, 3, 4}), Filter({1, 10}), {.dilations = {2}});
       },
       F({1, 2, 1}, {31, 42})},
      {"transposed",
       [] {
         return ConvolveTransposed(Line({1, 2}), Filter({1, 10, 100}), Ints({5}), {.strides = {2}});
       },
       F({1, 5, 1}, {1, 10, 102, 20, 200})},
      {"padding is not averaged",
       [] {
         return AveragePool(Line({1, 3, 5}), {2}, {.strides = {2}, .same = true});
       },
       F({1, 2, 1}, {2, 5})},
      {"bilinear",
       [] {
         return ResizeAxis(Floats({0, 4}), 0, Int(4), {});
       },
       F({4}, {0, 1, 3, 4})},
      {"area",
       [] {
         return ResizeAxis(Floats({0, 3, 6}), 0, Int(2), {Sampling::kArea});
       },
       F({2}, {1, 5})},
  });
}

TEST(Ops, ErrorsQuoteTheValue) {
  EXPECT_FAILS(InputError, "index 2 is out of range",
               ComputeOne([] { return Gather(Matrix(), Int(2)); }));
  EXPECT_FAILS(InputError, "7 is divided by zero", ComputeOne([] { return Int(7) / Int(0); }));
  EXPECT_FAILS(InputError, "(2, 3) cannot be reshaped to (4, -1)", ComputeOne([] {
                 return Reshape(Matrix(), {4, -1});
               }));
  EXPECT_FAILS(InputError, "2 equal parts", Compute([] { return Split(Matrix(), 1, 2); }));
}

}  // namespace
}  // namespace vivace
