#include "ops/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/common.h"

namespace vivace {
namespace {

float* Features(const TensorView& x, int64_t row, int64_t position, int64_t head) {
  return x.data<float>() + ((row * x.dim(1) + position) * x.dim(2) + head) * x.dim(3);
}

void Attend(Frame& frame, int64_t row, int64_t position, int64_t head) {
  const TensorView& keys = frame.input(AttentionOp::kKeys);
  const TensorView& values = frame.input(AttentionOp::kValues);
  const float* query = Features(frame.input(AttentionOp::kQueries), row, position, head);
  const int64_t count = keys.dim(1);
  auto* scores = frame.Scratch<double>(count);
  double largest = -INFINITY;
  for (int64_t i = 0; i < count; ++i) {
    scores[i] = std::inner_product(query, query + keys.dim(3), Features(keys, row, i, head), 0.0);
    largest = std::max(largest, scores[i]);
  }
  for (int64_t i = 0; i < count; ++i) scores[i] = std::exp(scores[i] - largest);
  const double total = std::accumulate(scores, scores + count, 0.0);
  for (int64_t k = 0; k < values.dim(3); ++k) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i)
      sum += scores[i] / total * Features(values, row, i, head)[k];
    Features(frame.output(), row, position, head)[k] = static_cast<float>(sum);
  }
}

}  // namespace

void AttentionOp::Infer(Inference& shapes) {
  Dims result = shapes.Ranked(kQueries, 4, "the queries");
  const Dims keys = shapes.Expect(kKeys, {result[0], Dim(), result[2], result[3]}, "the keys");
  result[3] = shapes.Expect(kValues, {keys[0], keys[1], keys[2], Dim()}, "the values")[3];
  shapes.Set(0, result);
}

void AttentionOp::Evaluate(Frame& frame) {
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  for (int64_t row = 0; row < y.dim(0); ++row) {
    for (int64_t position = 0; position < y.dim(1); ++position) {
      for (int64_t head = 0; head < y.dim(2); ++head) Attend(frame, row, position, head);
    }
  }
}

bool AttentionOp::KeepsRowsApart(const Node& node) {
  return CarriesBatch(node, kQueries) && CarriesBatch(node, kKeys) && CarriesBatch(node, kValues);
}

}  // namespace vivace
