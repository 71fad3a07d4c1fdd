#include "kernels/attention.h"

#include <algorithm>

#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kBlockQueries = 48;

}  // namespace

Attention::Attention(const Sizes& sizes, Isa isa)
    : sizes_(sizes),
      scoring_(sizes.key_features, sizes.keys, isa),
      mixing_(sizes.keys, sizes.value_features, isa),
      linear_({}, isa),
      softmax_(false, isa) {}

size_t Attention::WorkerBytes() const {
  const size_t scores = kBlockQueries * sizes_.keys * sizeof(float);
  return scoring_.PackedBytes() + mixing_.PackedBytes() + RoundUp(scores, kAlignment);
}

void Attention::Run(const float* queries, const float* keys, const float* values, float* output,
                    std::byte* scratch, int threads) const {
  const int64_t tasks = sizes_.batch * sizes_.heads;
  const double work = static_cast<double>(tasks) * sizes_.queries * sizes_.keys *
                      (sizes_.key_features + sizes_.value_features + kWorkPerElement);
  ParallelFor(ThreadsWorthUsing(work, threads), tasks, [&](int64_t task, int worker) {
    const int64_t row = task / sizes_.heads;
    const int64_t head = task % sizes_.heads;
    const int64_t query = row * sizes_.queries * sizes_.heads + head;
    const int64_t key = row * sizes_.keys * sizes_.heads + head;
    RunHead(queries + query * sizes_.key_features, keys + key * sizes_.key_features,
            values + key * sizes_.value_features, output + query * sizes_.value_features,
            scratch + worker * WorkerBytes());
  });
}

void Attention::RunHead(const float* queries, const float* keys, const float* values, float* output,
                        std::byte* scratch) const {
  const int64_t key_stride = sizes_.heads * sizes_.key_features;
  const int64_t value_stride = sizes_.heads * sizes_.value_features;
  auto* packed_keys = reinterpret_cast<float*>(scratch);
  float* packed_values = packed_keys + scoring_.PackedBytes() / sizeof(float);
  float* scores = packed_values + mixing_.PackedBytes() / sizeof(float);
  scoring_.Pack({keys, 1, key_stride}, packed_keys);
  mixing_.Pack({values, value_stride, 1}, packed_values);
  for (int64_t first = 0; first < sizes_.queries; first += kBlockQueries) {
    const int64_t rows = std::min(kBlockQueries, sizes_.queries - first);
    const auto multiply = [&](const ProductPlan& plan, const float* input, int64_t input_stride,
                              const float* packed, float* to, int64_t to_stride) {
      plan.Run({.rows = rows,
                .depth = plan.depth(),
                .columns = plan.columns(),
                .input = input,
                .input_stride = input_stride,
                .weights = packed,
                .weight_stride = plan.weight_stride(),
                .output = to,
                .output_stride = to_stride},
               linear_, 1);
    };
    multiply(scoring_, queries + first * key_stride, key_stride, packed_keys, scores, sizes_.keys);
    softmax_.Run(scores, rows, sizes_.keys, scores);
    multiply(mixing_, scores, sizes_.keys, packed_values, output + first * value_stride,
             value_stride);
  }
}

}  // namespace vivace
