#include "ops/random/random.h"

#include <set>

#include <gtest/gtest.h>

#include "base/convert.h"
#include "graph/builder.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/control/control.h"
#include "ops/math/binary.h"
#include "support/graphs.h"

namespace vivace {
namespace {

Value Draw() { return Uniform(FreshStream(), Ints({1}), DType::kFloat32); }

TEST(Random, NoPassMergesFoldsOrHoistsADraw) {
  Twins twins([](Module&) {
    const Value x = Input(DType::kFloat32, Dims{1});
    const Values looped = While(
        {Int(0), x + Draw()}, [](const Values& v) { return Less(v[0], Int(3)); },
        [](const Values& v) {
          return Values{v[0] + 1, Concat({v[1], Draw()}, 0)};
        });
    return Values{Concat({looped[1], Draw(), Draw()}, 0)};
  });
  std::set<double> numbers;
  for (int call = 0; call < 2; ++call) {
    for (const double x : ToDoubles(twins.Run({Tensor::Of<float>({1}, {0})})[0])) numbers.insert(x);
  }
  EXPECT_EQ(numbers.size(), 12);
}

TEST(Random, ADrawThatNothingUsesIsDropped) {
  Twins twins([](Module&) {
    Draw();
    return Values{Input(DType::kFloat32, Dims{Dim()}) + 1};
  });
  EXPECT_FALSE(twins.engine().entry(0).is_random);
  EXPECT_TRUE(twins.engine().entry(0).rows_independent);
}

}  // namespace
}  // namespace vivace
