// Hand-built graphs on the planned runtime, at changing shapes, against the reference interpreter.

#include <array>
#include <random>

#include "base/convert.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/control/control.h"
#include "ops/control/effects.h"
#include "ops/control/list.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "ops/nn/recurrent.h"
#include "runtime/predict.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

using testing::ElementsAre;

// More sizes than a session remembers, rising and falling, and some twice.
constexpr int64_t kSizes[] = {3, 1, 7, 3, 0, 40, 2, 5, 7, 1, 300, 3};

Value Rows(int64_t width) { return Input(DType::kFloat32, Dims{Dim(), width}); }
Value Counter(const Values& carried, Value limit) { return Less(carried[0], limit); }

TEST(Executor, RunsALoopThatFillsAList) {
  Twins twins([](Module& m) {
    const Value x = Rows(4);
    const Value weights = RandomWeight(m, {4, 4});
    return While(
        {Int(0), Literal(Random({4})), ZerosLike(x), weights},
        [&](const Values& v) { return Counter(v, SizeOf(x, 0)); },
        [&](const Values& v) {
          const Value h = Tanh(MatMul(v[1], v[3]) + Gather(x, v[0]));
          return Values{v[0] + 1, h, SetRow(v[2], v[0], h), v[3]};
        });
  });
  for (const int64_t size : kSizes)
    EXPECT_THAT(ToInts(twins.Run({Random({size, 4})})[0]), ElementsAre(size));
  const Plan& body = twins.engine().entry(0).plan->steps.back().subplans[0];
  EXPECT_THAT(body.steps, testing::Contains(testing::Field(&Plan::Step::in_place, true)));
  EXPECT_THAT(body.steps, testing::Contains(testing::Truly(
                              [](auto& step) { return step.node->op->name() == "Dense"; })));
}

TEST(Executor, GrowsListsInALoop) {
  Twins twins([](Module&) {
    const Value x = Rows(3);
    const Value empty = ReserveList(Int(0), DType::kFloat32, Shape{3});
    return While(
        {Int(0), empty, empty, empty}, [&](const Values& v) { return Counter(v, SizeOf(x, 0)); },
        [&](const Values& v) {
          const Value row = Gather(x, v[0]);
          // The first grows in place. The second is still needed as it was, and so cannot.
          return Values{v[0] + 1, AppendToList(v[1], row), AppendToList(v[2], row * 2), v[2]};
        });
  });
  for (const int64_t size : {1, 200, 7, 0, 300}) {
    const Tensor x = Random({size, 3});
    ExpectClose(twins.Run({x})[1], x, 0);
  }
}

TEST(Executor, CarriesValuesThatSwapAndGrow) {
  Twins twins([](Module&) {
    const Value x = Rows(1);
    return While(
        {Int(0), x, x * 2, x}, [](const Values& v) { return Counter(v, Int(3)); },
        [](const Values& v) {
          return Values{v[0] + 1, v[2], v[1], Concat({v[3], v[1]}, 0)};
        });
  });
  EXPECT_THAT(ToDoubles(twins.Run({Tensor::Of({1, 1}, {1.F})})[3]), ElementsAre(1, 1, 2, 1));
  for (const int64_t size : kSizes) twins.Run({Random({size, 1})});
}

TEST(Executor, NeverWritesOverAnInputOrAValueStillNeeded) {
  Twins twins([](Module&) {
    const Value x = Rows(2);
    const Value y = Tanh(x);
    const Value row = Literal(Tensor::Of({2}, {8.F, 9.F}));
    return Values{SetRow(x, Int(0), row), SetRow(SetRow(y, Int(0), row), Int(1), row), y * 2};
  });
  const Tensor x = Random({3, 2});
  twins.Run({x});
  ExpectClose(x, Random({3, 2}), 0);
}

TEST(Executor, RunsOnlyTheBranchTaken) {
  Twins twins([](Module&) {
    const Value x = Rows(2);
    return If(
        Greater(SizeOf(x, 0), Int(2)), [&] { return Values{At(x, 0, 2)}; },
        [&] { return Values{Sum(x, {1})}; });
  });
  for (const int64_t size : kSizes)
    EXPECT_EQ(twins.Run({Random({size, 2})})[0].size(), std::min<int64_t>(size, 2));
}

TEST(Executor, BindsInMidRunWhatDependsOnData) {
  Twins twins([](Module& m) {
    const Value x = Rows(3);
    const Value chosen = Gather(x, Squeeze(Where(Greater(At(x, 1, 0), Scalar(0, x.dtype()))), {1}));
    return Values{Relu(MatMul(chosen, RandomWeight(m, {3, 5}))),
                  Reshape(chosen, {SizeOf(chosen, 0) * Int(3)})};
  });
  int seed = 0;
  for (const int64_t size : kSizes) twins.Run({Random({size, 3}, ++seed)});
  EXPECT_THAT(ToDoubles(twins.Run({Tensor::Of({2, 3}, {-1.F, 2.F, 3.F, 4.F, 5.F, 6.F})})[1]),
              ElementsAre(4, 5, 6));
}

TEST(Executor, WorksOutShapeArithmeticWhenBinding) {
  Twins twins([](Module&) {
    const Value x = Input(DType::kFloat32, Dims{Dim(), Dim(), 2});
    const Value flat = Reshape(x, {SizeOf(x, 1) * Int(2), SizeOf(x, 0)});
    return Values{flat / Cast(SizeOf(flat, 0), x.dtype()), flat, ShapeOf(flat)};
  });
  EXPECT_EQ(twins.Steps(), "Binary");
  for (const int64_t size : kSizes) {
    EXPECT_THAT(ToInts(twins.Run({Random({size % 4, size, 2})})[2]),
                ElementsAre(2 * size, size % 4));
  }
}

TEST(Executor, TakesInputsOfAnyRank) {
  Twins twins([](Module&) {
    const Value x = Input(DType::kFloat32, std::nullopt);
    return Values{Softmax(x + ZerosLike(x)), ReduceAll(ReduceFn::kSum, x)};
  });
  for (const Shape& shape : {Shape{3}, Shape{2, 3, 4}, Shape{3, 1}}) twins.Run({Random(shape)});
}

TEST(Executor, MovesStringsAndKeepsThemInState) {
  Twins twins([](Module& m) {
    const Value words = Input(DType::kString, Dims{Dim()});
    m.variables.push_back({"seen", Tensor::Zeros(DType::kString, {0}), true});
    const Value kept = NotEqual(words, Literal(Tensor::Scalar<std::string_view>("w0")));
    const Value seen = Concat({ReadVariable(0, m.variables[0]), GatherNd(words, Where(kept))}, 0);
    WriteVariable(0, m.variables[0], seen);
    return Values{Reverse(seen, 0)};
  });
  int64_t total = 0;
  for (const int64_t size : kSizes) {
    std::vector<std::string> words;
    for (int64_t i = 0; i < size; ++i) words.push_back("w" + std::to_string(i));
    total += std::max<int64_t>(size - 1, 0);
    const Tensor seen = twins.Run({Tensor::OfStrings({size}, words)})[0];
    ASSERT_EQ(seen.size(), total);
    EXPECT_EQ(seen.values<std::string_view>().back(), "w1");
  }
}

TEST(Executor, AFailedCallLeavesTheStateAsItWas) {
  Twins twins([](Module& m) {
    const Value x = Input(DType::kInt64, Dims{Dim()});
    m.variables.push_back({"total", Tensor::Scalar<int64_t>(10)});
    WriteVariable(0, m.variables[0], ReadVariable(0, m.variables[0]) + Sum(x, {0}));
    Assert(Greater(x, Int(0)), "it must be positive");
    return Values{ReadVariable(0, m.variables[0])};
  });
  const auto add = [&](std::initializer_list<int64_t> x) {
    return ToInts(twins.Run({Tensor::Of({std::ssize(x)}, x)})[0])[0];
  };
  EXPECT_EQ(add({1, 2}), 13);
  EXPECT_FAILS(InputError, "input \"x0\", at Assert: it must be positive", add({100, -1}));
  EXPECT_EQ(add({4}), 17);
}

TEST(Executor, BroadcastsEveryWayOnVectorKernels) {
  Twins twins([](Module&) {
    const Value a = Input(DType::kFloat32, Dims::Filled(4, Dim()));
    const Value b = Input(DType::kFloat32, Dims::Filled(3, Dim()));
    return Values{Relu(a - b), b * a, Transpose(a, {0, 3, 1, 2}), Mean(a, {1, 2}), Softmax(a)};
  });
  std::mt19937 random(0);
  for (int i = 0; i < 200; ++i) {
    Shape a;
    Shape b;
    for (int axis = 0; axis < 4; ++axis) {
      const auto size = static_cast<int64_t>(random() % (axis == 3 ? 20 : 4));
      a.push_back(random() % 3 == 0 ? 1 : size);
      if (axis > 0) b.push_back(random() % 3 == 0 ? 1 : size);
    }
    twins.Run({Random(a, i), Random(b, i + 1)});
  }
}

TEST(Executor, RunsEveryCellWithMasksAndStates) {
  for (const Cell::Kind kind : {Cell::kLstm, Cell::kGru, Cell::kGruResetAfter, Cell::kSimple}) {
    for (const MaskedOutput masked : {MaskedOutput::kPrevious, MaskedOutput::kZero}) {
      Twins twins([&](Module& m) {
        const Value x = Input(DType::kFloat32, Dims{Dim(), Dim(), 5});
        const Cell cell{kind};
        const int64_t width = 3 * int64_t{cell.gates()};
        const Direction direction{true,
                                  RandomWeight(m, {5, width}),
                                  RandomWeight(m, {3, width}),
                                  RandomWeight(m, {width}),
                                  kind == Cell::kGruResetAfter ? RandomWeight(m, {width}) : Value(),
                                  Slice(Sum(x, {1}), 1, 2)};
        const Value mask = Greater(At(x, 2, 0), Scalar(-0.3, x.dtype()));
        const RecurrentResult result = Recurrent(cell, x, direction, mask, masked);
        return Values{result.sequence, result.h, result.c};
      });
      for (const int64_t size : kSizes) twins.Run({Random({size, size % 7, 5})});
    }
  }
}

TEST(Predict, LoopsOverAFixedBatchAndCutsAFreeOne) {
  for (const Dim batch : {Dim(1), Dim()}) {
    Twins twins([&](Module&) { return Values{Input(DType::kFloat32, Dims{batch, 2}) * 2}; });
    const Tensor x = Random({10000, 2});
    int pauses = 0;
    const Tensor y = Predict(twins.stream(), std::array<TensorView, 1>{x},
                             {.between_pieces = [&] { ++pauses; }})[0];
    ExpectClose(y, ComputeOne([&] { return Literal(x) * 2; }), 0);
    EXPECT_EQ(pauses, batch.known() ? 9999 : 2);
  }
}

TEST(Predict, CutsRowsThatMixAsKerasDoes) {
  Twins twins([](Module& m) {
    m.default_batch_size = 2;
    return Values{Scan(ReduceFn::kSum, Input(DType::kInt32, Dims{Dim()}), 0)};
  });
  const Tensor x = Tensor::Of({5}, {1, 1, 1, 1, 1});
  EXPECT_THAT(ToInts(Predict(twins.stream(), std::array<TensorView, 1>{x}, {})[0]),
              ElementsAre(1, 2, 1, 2, 1));
  EXPECT_THAT(ToInts(Predict(twins.stream(), std::array<TensorView, 1>{x}, {.batch_size = 4})[0]),
              ElementsAre(1, 2, 3, 4, 1));
}

}  // namespace
}  // namespace vivace
