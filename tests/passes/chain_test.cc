#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

Value Floats(const Dims& dims) { return Input(DType::kFloat32, dims); }

TEST(ChainPass, ArithmeticComparisonsAndChoicesAreOneStep) {
  for (const Shape& shape : {Shape{3, 700, 5}, {3, 1, 5}, {700, 1}, {5}, {}}) {
    Twins twins([&](Module&) {
      const Value x = Floats({3, 700, 5});
      const Value y = Floats(ToDims(shape));
      const Value shared = Unary(UnaryFn::kSin, x * y);
      const Value inside = And(Less(shared, y), Not(Less(x, y)));
      return Values{Select(inside, Relu(shared - x), shared / (Abs(x) + 1)) +
                    Cast(Less(y, x), x.dtype())};
    });
    EXPECT_EQ(twins.Steps(), "Chain");
    twins.Run({Random({3, 700, 5}), Random(shape, 1)});
  }
}

TEST(ChainPass, WhatIsSmallerOrNeededElsewhereIsComputedOnce) {
  Twins twins([](Module&) {
    const Value x = Floats({Dim(), 9});
    const Value kept = Abs(x);
    return Values{Sqrt(kept) * Exp(Sum(x, {1}, true)), kept};
  });
  EXPECT_EQ(std::ranges::count(twins.Steps(), ' '), 3) << twins.Steps();
  for (const int64_t rows : {0, 1, 300}) twins.Run({Random({rows, 9})});
}

TEST(ChainPass, ALongChainIsCutIntoSeveral) {
  Twins twins([](Module&) {
    Value x = Floats({Dim()});
    for (int i = 0; i < 20; ++i) x = Unary(UnaryFn::kCos, x) - (i + 1) / 16.0;
    return Values{x};
  });
  EXPECT_EQ(twins.Steps(), "Chain Chain Chain");
  twins.Run({Random({1001})});
}

TEST(ChainPass, IntegersAreNotComparedAsFloats) {
  Twins twins([](Module&) {
    const Value x = Cast(Floats({64}) * 3, DType::kInt64) + (int64_t{1} << 40);
    return Values{Cast(Equal(x, Int(int64_t{1} << 40)), DType::kFloat32) * 2};
  });
  twins.Run({Random({64})});
}

}  // namespace
}  // namespace vivace
