// Times the kernels alone, on the instruction set that VIVACE_ISA allows. The "madds" column is
// useful multiply-adds a second, to set against the core's peak.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "base/memory.h"
#include "kernels/elementwise/activator.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/elementwise/reduction.h"
#include "kernels/matmul/batched_gemm.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/recurrent/recurrent.h"

namespace vivace {
namespace {

using Cell = RecurrentKernel::Cell;

Buffer Random(int64_t count, float scale = 1) {
  Buffer buffer(count * sizeof(float));
  std::minstd_rand random;
  std::uniform_real_distribution<float> uniform(-scale, scale);
  std::generate_n(buffer.as<float>(), count, [&] { return uniform(random); });
  return buffer;
}

void Count(benchmark::State& state, const char* name, int64_t each_iteration) {
  state.counters[name] = {static_cast<double>(each_iteration),
                          benchmark::Counter::kIsIterationInvariantRate};
}

void Dense(benchmark::State& state) {
  const int64_t rows = state.range(0), depth = state.range(1), columns = state.range(2);
  const int threads = static_cast<int>(state.range(3));
  const Buffer weights = Random(depth * columns), bias = Random(columns);
  const Buffer x = Random(rows * depth), y = Random(rows * columns);
  const PackedMatrix matrix({weights.as<float>(), columns}, depth, columns, bias.as<float>(),
                            {Activation::kRelu});
  for (auto _ : state) {
    matrix.Multiply(rows, x.as<float>(), depth, y.as<float>(), columns, nullptr, threads);
  }
  Count(state, "madds", rows * depth * columns);
}
BENCHMARK(Dense)
    ->ArgNames({"rows", "depth", "columns", "threads"})
    ->Args({32, 4, 2, 1})
    ->Args({32, 2, 1, 1})
    ->Args({1, 8, 64, 1})
    ->Args({1, 64, 64, 1})
    ->Args({1, 64, 4, 1})
    ->Args({1, 24, 1, 1})
    ->Args({256, 24, 1, 1})
    ->Args({1, 1280, 1000, 1})
    ->Args({49, 960, 320, 1})
    ->Args({3136, 144, 24, 1})
    ->Args({12544, 16, 96, 1})
    ->Args({128, 256, 1024, 1})
    ->Args({1024, 1024, 1024, 1})
    ->Args({1024, 1024, 1024, 2})
    ->UseRealTime();

// The scores of self-attention.
void Attention(benchmark::State& state) {
  const int64_t heads = state.range(0), tokens = state.range(1), width = state.range(2);
  const BatchedGemm product({heads, tokens, width, tokens, false, true});
  const Buffer x = Random(heads * tokens * width), y = Random(heads * tokens * tokens);
  const Buffer scratch(product.ScratchBytes(1));
  for (auto _ : state) product.Run(x.as<float>(), x.as<float>(), y.as<float>(), scratch.data(), 1);
  Count(state, "madds", heads * tokens * width * tokens);
}
BENCHMARK(Attention)->ArgNames({"heads", "tokens", "width"})->Args({4, 128, 64})->Args({8, 32, 16});

// Both directions. With a vocabulary, each call looks up fresh ids.
template <Cell kCell>
void Bidirectional(benchmark::State& state) {
  const int64_t batch = state.range(0), steps = state.range(1), features = state.range(2);
  const int64_t units = state.range(3), vocabulary = state.range(4);
  const int threads = static_cast<int>(state.range(5));
  const int64_t columns = (kCell == Cell::kLstm ? 4 : 3) * units;
  const Buffer values = Random((features + units) * columns, 0.1f);
  const float* w = values.as<float>();
  const RecurrentKernel::Weights weights[] = {{w, w, w}, {w, w, w, nullptr, true}};
  const RecurrentKernel kernel({kCell, features, units}, weights);

  const int64_t tokens = batch * steps;
  const Buffer input = Random((vocabulary > 0 ? vocabulary : tokens) * features);
  std::vector<int32_t> ids(vocabulary > 0 ? RoundUp(2 * vocabulary, tokens) : 0);
  std::minstd_rand random;
  for (int32_t& id : ids) id = static_cast<int32_t>(random() % vocabulary);
  const Buffer h = Random(2 * batch * units), scratch(kernel.ScratchBytes(batch, steps, threads));
  RecurrentKernel::Call call = {batch, steps, input.as<float>()};
  call.directions[0].final_h = h.as<float>();
  call.directions[1].final_h = h.as<float>() + batch * units;
  size_t first_id = 0;
  for (auto _ : state) {
    if (!ids.empty()) call.ids = &ids[first_id = (first_id + tokens) % ids.size()];
    kernel.Run(call, scratch.data(), threads);
  }
  Count(state, "madds", 2 * tokens * (features + units) * columns);
}

void RecurrentSizes(benchmark::internal::Benchmark* sizes) {
  sizes->ArgNames({"batch", "steps", "in", "units", "ids", "threads"})->UseRealTime();
  for (int batch : {1, 4, 256}) sizes->Args({batch, 50, 34, 12, 500'000, 1});
  sizes->Args({256, 50, 34, 12, 500'000, 2});
  for (int units : {8, 16, 32, 64, 128, 256, 512}) sizes->Args({1, 100, 64, units, 0, 1});
  sizes->Args({1, 100, 64, 128, 0, 2});
  for (int batch : {4, 64}) sizes->Args({batch, 100, 64, 128, 0, 1});
  sizes->Args({256, 100, 64, 32, 0, 1});
}
BENCHMARK(Bidirectional<Cell::kLstm>)->Name("Lstm")->Apply(RecurrentSizes);
BENCHMARK(Bidirectional<Cell::kGru>)->Name("Gru")->Apply(RecurrentSizes);

constexpr int64_t kRows = 16;
constexpr int64_t kColumns = 256;

// Times `run(x, y)` over kRows by kColumns floats, which fit the first-level cache.
template <typename Run>
void OverRows(benchmark::State& state, const Run& run) {
  const Buffer x = Random(kRows * kColumns, 4), y = Random(kRows * kColumns);
  for (auto _ : state) run(x.as<float>(), y.as<float>());
  Count(state, "elements", kRows * kColumns);
}

void Activate(benchmark::State& state) {
  const Activation activation = {static_cast<Activation::Kind>(state.range(0))};
  const Activator activator(activation);
  state.SetLabel(ToString(activation));
  OverRows(state, [&](const float* x, float* y) { activator.Activate(x, kRows * kColumns, y); });
}
BENCHMARK(Activate)->Arg(Activation::kSigmoid)->Arg(Activation::kTanh)->Arg(Activation::kGelu);

void Add(benchmark::State& state) {
  const BinaryKernel add(Arithmetic::kAdd);
  OverRows(state, [&](const float* x, float* y) {
    add.Run({x, kColumns}, {x}, kRows, kColumns, y);
  });
}
BENCHMARK(Add);

void Softmax(benchmark::State& state) {
  const SoftmaxKernel softmax;
  OverRows(state, [&](const float* x, float* y) { softmax.Run(x, kRows, kColumns, y); });
}
BENCHMARK(Softmax);

void LayerNorm(benchmark::State& state) {
  const LayerNormKernel norm(1e-3f);
  OverRows(state, [&](const float* x, float* y) { norm.Run(x, kRows, kColumns, x, x, y); });
}
BENCHMARK(LayerNorm);

void Transpose(benchmark::State& state) {
  const Transposer transposer;
  OverRows(state, [&](const float* x, float* y) { transposer.Run(x, 1, kRows, kColumns, y); });
}
BENCHMARK(Transpose);

}  // namespace
}  // namespace vivace

BENCHMARK_MAIN();
