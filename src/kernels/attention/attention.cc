#include "kernels/attention/attention.h"

#include <algorithm>

#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kBlockQueries = 48;

// The edit's operand starts `at` elements in, for these rows of scores.
void Apply(const Attention::Edit& edit, int64_t at, int64_t rows, int64_t keys, float* scores) {
  if (edit.arithmetic) {
    const MatrixView operand = {static_cast<const float*>(edit.operand) + at, edit.strides[2],
                                edit.strides[3]};
    return edit.arithmetic->Run({scores, keys, 1}, operand, rows, keys, scores);
  }
  const float fill = edit.fill;
  const uint8_t* kept = static_cast<const uint8_t*>(edit.operand) + at;
  for (int64_t row = 0; row < rows; ++row, scores += keys, kept += edit.strides[2]) {
    if (edit.strides[3] == 1) {
      for (int64_t i = 0; i < keys; ++i) scores[i] = kept[i] != 0 ? scores[i] : fill;
    } else if (*kept == 0) {
      std::fill_n(scores, keys, fill);
    }
  }
}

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
                    std::byte* scratch, int threads, std::span<const Edit> edits) const {
  const int64_t tasks = sizes_.batch * sizes_.heads;
  const double work = static_cast<double>(tasks) * sizes_.queries * sizes_.keys *
                      (sizes_.key_features + sizes_.value_features + kWorkPerElement);
  ParallelFor(ThreadsWorthUsing(work, threads), tasks, [&](int64_t task, int worker) {
    const int64_t row = task / sizes_.heads;
    const int64_t head = task % sizes_.heads;
    const int64_t query = row * sizes_.queries * sizes_.heads + head;
    const int64_t key = row * sizes_.keys * sizes_.heads + head;
    const auto weigh = [&](int64_t first, int64_t count, float* scores) {
      for (const bool after_softmax : {false, true}) {
        if (after_softmax) softmax_.Run(scores, count, sizes_.keys, scores);
        for (const Edit& edit : edits) {
          if (edit.after_softmax != after_softmax) continue;
          Apply(edit, row * edit.strides[0] + head * edit.strides[1] + first * edit.strides[2],
                count, sizes_.keys, scores);
        }
      }
    };
    RunHead(queries + query * sizes_.key_features, keys + key * sizes_.key_features,
            values + key * sizes_.value_features, output + query * sizes_.value_features,
            scratch + worker * WorkerBytes(), weigh);
  });
}

void Attention::RunHead(const float* queries, const float* keys, const float* values, float* output,
                        std::byte* scratch,
                        FunctionRef<void(int64_t, int64_t, float*)> weigh) const {
  const int64_t key_stride = sizes_.heads * sizes_.key_features;
  const int64_t value_stride = sizes_.heads * sizes_.value_features;
  auto* packed_keys = reinterpret_cast<float*>(scratch);
  float* packed_values = packed_keys + scoring_.PackedBytes() / sizeof(float);
  float* scores = packed_values + mixing_.PackedBytes() / sizeof(float);
  scoring_.Pack({keys, 1, key_stride}, packed_keys);
  mixing_.Pack({values, value_stride, 1}, packed_values);
  for (int64_t first = 0; first < sizes_.queries; first += kBlockQueries) {
    const int64_t rows = std::min(kBlockQueries, sizes_.queries - first);
    const auto multiply = [&](const GemmPlan& plan, const float* input, int64_t input_stride,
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
    weigh(first, rows, scores);
    multiply(mixing_, scores, sizes_.keys, packed_values, output + first * value_stride,
             value_stride);
  }
}

}  // namespace vivace
