#include <algorithm>

#include "base/convert.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/scatter.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/control/control.h"
#include "ops/control/effects.h"
#include "ops/control/list.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

Value Attend(Value queries, Value keys, Value values) {
  return MatMul(Softmax(MatMul(queries, keys, {.b = true})), values);
}

// As Hugging Face's generate has it: the cache is [2, batch, heads, positions, features].
Values Decode(Value token, Value cache, Value position) {
  const Value keys = Concat({At(cache, 0, 0), token}, -2);
  const Value values = Concat({At(cache, 0, 1), Tanh(token)}, -2);
  const Value all = Stack({keys, values}, 0);
  const Value next = Tanh(Attend(token, keys, values));
  return {next,
          SetBlock(Slice(all, 3, 0, -1), MakeShape({0, 0, 0, position, 0}), Slice(all, 3, -1))};
}

Value Token() { return Input(DType::kFloat32, Dims{2, 3, 1, 5}); }
Value Cache() { return Input(DType::kFloat32, Dims{2, 2, 3, Dim(), 5}); }

TEST(CachePass, TheCacheIsNeitherJoinedNorCutApart) {
  Twins twins([](Module&) {
    const Value token = Token();
    return Decode(token, Cache(), Int(2));
  });
  EXPECT_EQ(twins.Steps(), "Activate Attention Activate Concat SetBlock");
  for (const int64_t length : {1, 2, 70})
    twins.Run({Random({2, 3, 1, 5}), Random({2, 2, 3, length, 5}, 1)});
}

TEST(CachePass, ALoopWritesItsOwnCopy) {
  Twins twins([](Module&) {
    const Value token = Token();
    const Value cache = Cache();
    const Values last = While(
        {token, cache, Int(0)}, [](const Values& x) { return Less(x[2], Int(6)); },
        [](const Values& x) {
          const Values next = Decode(x[0], x[1], x[2]);
          return Values{next[0], next[1], x[2] + 1};
        });
    return Values{last[0], last[1], cache * 2};
  });
  for (const int64_t length : {4, 9, 9})
    twins.Run({Random({2, 3, 1, 5}), Random({2, 2, 3, length, 5}, 1)});
}

TEST(CachePass, AnyNumberOfTokensFollowsAnyPast) {
  Twins twins([](Module&) {
    const Value x = Input(DType::kFloat32, Dims{3, Dim(), 5});
    const Value past = Input(DType::kFloat32, Dims{Dim(), Dim(), 5});
    return Values{Attend(x, Concat({past, x}, 1), Concat({past * 2, x}, 1))};
  });
  EXPECT_EQ(twins.Steps(), "Binary Attention");
  for (const int64_t tokens : {0, 1, 2, 70}) {
    for (const int64_t past : {0, 1, 130})
      twins.Run({Random({3, tokens, 5}), Random({3, past, 5}, 1)});
  }
  EXPECT_THROW(twins.Run({Random({3, 2, 5}), Random({1, 4, 5})}), InputError);
}

// As KerasHub has it: the cache is [batch, layers, 2, positions, features].
TEST(CachePass, ALoopCarriesEachLayersKeysAndValuesApart) {
  Twins twins([](Module&) {
    const Value token = Input(DType::kFloat32, Dims{Dim(), 1, 5});
    const Value cache = Input(DType::kFloat32, Dims{token.dim(0), 3, 2, Dim(), 5});
    const auto turn = [](const Values& x) {
      const Value starts = MakeShape({0, x[2], 0});
      Assert(Less(x[2], Int(100)), "too long");
      Value next = x[0];
      Values layers;
      for (int layer = 0; layer < 3; ++layer) {
        const Value own = At(x[1], 1, layer);
        const Value keys = SetBlock(At(own, 1, 0), starts, next);
        const Value values = SetBlock(At(own, 1, 1), starts, Tanh(next));
        next = Attend(next, keys, values);
        layers.push_back(Stack({keys, values}, 1));
      }
      return Values{next, Stack(layers, 1), x[2] + 1};
    };
    return While(
        {token, cache, Int(0)}, [](const Values& x) { return Less(x[2], Int(6)); }, turn);
  });
  for (const Plan::Step& step : twins.engine().entry(0).plan->steps) {
    if (step.subplans.empty()) continue;
    const auto& inner = step.subplans[0].steps;
    EXPECT_EQ(std::ranges::count_if(inner, &Plan::Step::in_place), 6);
    EXPECT_EQ(std::ranges::count_if(inner,
                                    [](const Plan::Step& s) {
                                      return s.node->As<ConcatOp>() &&
                                             IsFloat(s.node->output().dtype());
                                    }),
              0);
  }
  for (const int64_t rows : {1, 2})
    twins.Run({Random({rows, 1, 5}), Random({rows, 3, 2, 4 + rows, 5}, 1)});
}

// As TensorFlow writes an einsum with one query, and one with grouped heads.
TEST(CachePass, AttentionReadsACacheThatIsLaidOutByPosition) {
  Twins twins([](Module&) {
    const Value query = Input(DType::kFloat32, Dims{2, 3, 5, 1});
    const Value grouped = Input(DType::kFloat32, Dims{2, 3, 8, 5});
    const Value cache = Transpose(Input(DType::kFloat32, Dims{2, 7, 3, 5}), {0, 2, 1, 3});
    const Value mask = Input(DType::kFloat32, Dims{2, 7});
    const Value one = Softmax(Reshape(MatMul(cache, query), {2, 3, 1, 7}));
    const Value many =
        Softmax(Reshape(MatMul(grouped, cache, {.b = true}), {2, 3, 4, 2, 7}) + mask);
    return Values{MatMul(one, cache), MatMul(Reshape(many, {2, 3, 8, 7}), cache)};
  });
  EXPECT_EQ(twins.Steps(), "Attention Attention");
  twins.Run(
      {Random({2, 3, 5, 1}), Random({2, 3, 8, 5}, 1), Random({2, 7, 3, 5}, 2), Random({2, 7}, 3)});
}

TEST(CachePass, BeamsAreReorderedWhereTheyLie) {
  for (const int64_t batch : {1, 2}) {
    Twins twins([&](Module&) {
      const Value cache =
          Transpose(Input(DType::kFloat32, Dims{2, batch, 3, 4, 5}), {1, 2, 3, 4, 0});
      const Value beams = Input(DType::kInt32, Dims{batch, 2});
      return Values{Transpose(Gather(cache, beams, {.axis = 1, .batch_axes = 1}), {4, 0, 1, 2, 3})};
    });
    EXPECT_EQ(twins.Steps(), batch == 1 ? "Gather" : "Transpose Gather Transpose");
    const std::vector<int32_t> beams = {2, 0, 1, 1};
    twins.Run({Random({2, batch, 3, 4, 5}),
               Tensor::Of<int32_t>({batch, 2}, std::span(beams).first(2 * batch))});
  }
}

using Update = Value (*)(Value cache, Value position, Value token);

// Each writes [3, 1, 32] somewhere in [3, 64, 32].
constexpr Update kUpdates[] = {
    [](Value cache, Value position, Value token) {
      return SetBlock(cache, MakeShape({0, position, 0}), token);
    },
    [](Value cache, Value position, Value token) {
      const Value places = Reshape(MakeShape({0, position, 2, position, 2, position}), {3, 1, 2});
      return ScatterNd(cache, places, token, ReduceFn::kSum);
    },
    [](Value cache, Value position, Value token) {
      return SetRow(cache, position / Int(32), BroadcastTo(At(token, 0, 0), Ints({64, 32})));
    },
};

TEST(CachePass, AVariableIsChangedInPlaceAndAFailedCallIsUndone) {
  for (const Update update : kUpdates) {
    Twins twins([&](Module& m) {
      const Value token = Input(DType::kFloat32, Dims{3, 1, 32});
      const Value position = Input(DType::kInt64, Dims{});
      const Variable& cache = m.variables.emplace_back(Variable{"cache", Random({3, 64, 32}, 9)});
      WriteVariable(0, cache, update(ReadVariable(0, cache), position, token));
      const Value first = Attend(token, ReadVariable(0, cache), ReadVariable(0, cache));
      const Value second = update(ReadVariable(0, cache), position, first);
      WriteVariable(0, cache, second);
      Assert(NotEqual(position, Int(13)), "unlucky");
      return Values{Attend(token, second, second)};
    });
    EXPECT_EQ(twins.Steps().find("ReadVariable"), std::string::npos) << twins.Steps();
    EXPECT_EQ(twins.Steps().find("WriteVariable"), std::string::npos) << twins.Steps();
    const auto run = [&](int64_t position) {
      return twins.Run({Random({3, 1, 32}, position), Tensor::Scalar(position)});
    };
    for (int round = 0; round < 2; ++round) {
      EXPECT_FAILS(InputError, "unlucky", run(13));
      for (const int64_t position : {0, 1, 40, 1}) run(position);
    }
    twins.stream().ResetStates();
    EXPECT_EQ(ToDoubles(twins.stream().state().Read(0)), ToDoubles(Random({3, 64, 32}, 9)));
  }
}

TEST(CachePass, WhatWasReadBeforeAChangeStaysAsItWas) {
  Twins twins([](Module& m) {
    const Value token = Input(DType::kFloat32, Dims{3, 1, 32});
    const Variable& cache = m.variables.emplace_back(Variable{"cache", Random({3, 64, 32}, 9)});
    const Value before = ReadVariable(0, cache);
    const Value after = SetBlock(before, Ints({0, 5, 0}), token);
    WriteVariable(0, cache, after);
    const Value again = ReadVariable(0, cache);
    return Values{after - before, after, SetBlock(again, Ints({0, 9, 0}), token)};
  });
  for (const int seed : {1, 2, 3}) twins.Run({Random({3, 1, 32}, seed)});
}

// As the decode signature of a .tflite file has it.
TEST(CachePass, ASessionUpdatesACacheThatIsPassedBack) {
  Twins twins([](Module&) {
    const Value token = Input(DType::kFloat32, Dims{3, 1, 32});
    const Value cache = Input(DType::kFloat32, Dims{3, 64, 32});
    const Value position = Input(DType::kInt64, Dims{});
    const Value next = SetBlock(cache, MakeShape({0, position, 0}), Tanh(token));
    return Values{Attend(token * 3, next, next) + token, next, position + 1};
  });
  std::vector<Tensor> expected = {Random({3, 1, 32}), Random({3, 64, 32}, 1),
                                  Tensor::Scalar<int64_t>(0)};
  const std::vector<Tensor> first = expected;
  const std::vector<TensorView> views(first.begin(), first.end());
  Stream session(twins.engine(), Stream::kOwned);
  std::span<const TensorView> results = views;
  for (int turn = 0; turn < 5; ++turn) {
    const std::byte* cache = results[1].bytes();
    results = session.Run(0, results);
    expected = twins.Run(expected);
    EXPECT_EQ(results[1].bytes() == cache, turn > 0);
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_EQ(ToDoubles(results[i]), ToDoubles(expected[i]));
  }
  EXPECT_EQ(ToDoubles(first[1]), ToDoubles(Random({3, 64, 32}, 1)));
}

}  // namespace
}  // namespace vivace
