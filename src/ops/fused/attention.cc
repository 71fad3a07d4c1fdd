#include "ops/fused/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/common.h"
#include "ops/strided.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

float* Features(const TensorView& x, int64_t row, int64_t position, int64_t head) {
  return x.data<float>() + ((row * x.dim(1) + position) * x.dim(2) + head) * x.dim(3);
}

// `place` is the row, the head and the query that the scores belong to.
void EditScores(const AttentionOp& op, const Frame& frame, bool after_softmax, const Shape& place,
                std::span<double> scores) {
  for (int e = 0; e < std::ssize(op.edits); ++e) {
    const AttentionOp::Edit& edit = op.edits[e];
    if (edit.after_softmax != after_softmax) continue;
    const TensorView& operand = frame.input(AttentionOp::kFirstOperand + e);
    const Strides strides = BroadcastStrides(operand.shape(), 4);
    int64_t at = std::inner_product(place.begin(), place.end(), strides.begin(), int64_t{0});
    for (double& score : scores) {
      if (edit.fn) {
        const double x = operand.data<float>()[at];
        // A huge mask swallows a float's score whole.
        score = static_cast<float>(edit.fn == BinaryFn::kAdd   ? score + x
                                   : edit.fn == BinaryFn::kMul ? score * x
                                                               : score / x);
      } else if (!operand.data<bool>()[at]) {
        score = edit.fill;
      }
      at += strides[3];
    }
  }
}

void Attend(const AttentionOp& op, Frame& frame, int64_t row, int64_t position, int64_t head) {
  const TensorView& keys = frame.input(AttentionOp::kKeys);
  const TensorView& values = frame.input(AttentionOp::kValues);
  const float* query = Features(frame.input(AttentionOp::kQueries), row, position, head);
  const int64_t count = keys.dim(1);
  const std::span scores(frame.Scratch<double>(count), count);
  for (int64_t i = 0; i < count; ++i) {
    scores[i] = std::inner_product(query, query + keys.dim(3), Features(keys, row, i, head), 0.0);
  }
  EditScores(op, frame, false, {row, head, position}, scores);
  const double largest = count > 0 ? *std::ranges::max_element(scores) : 0;
  for (double& score : scores) score = std::exp(score - largest);
  const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) score /= total;
  EditScores(op, frame, true, {row, head, position}, scores);
  for (int64_t k = 0; k < values.dim(3); ++k) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += scores[i] * Features(values, row, i, head)[k];
    Features(frame.output(), row, position, head)[k] = static_cast<float>(sum);
  }
}

}  // namespace

std::string AttentionOp::Attributes() const {
  std::string text;
  for (const Edit& edit : edits) {
    text +=
        fmt::format("{}{}{}", text.empty() ? "" : ", ", edit.after_softmax ? "then " : "",
                    edit.fn ? BinaryOp{*edit.fn}.Attributes() : fmt::format("mask({})", edit.fill));
  }
  return text;
}

void AttentionOp::Infer(Inference& shapes) {
  Dims result = shapes.Ranked(kQueries, 4, "the queries");
  const Dims keys = shapes.Expect(kKeys, {result[0], Dim(), result[2], result[3]}, "the keys");
  result[3] = shapes.Expect(kValues, {keys[0], keys[1], keys[2], Dim()}, "the values")[3];
  const Dims scores = {result[0], result[2], result[1], keys[1]};
  for (int i = kFirstOperand; i < shapes.input_count(); ++i) {
    if (!Unify(Broadcast(shapes.dims(i), scores), scores)) {
      Fail<InputError>("a mask of shape {} does not fit scores of shape {}", shapes.dims(i),
                       scores);
    }
  }
  shapes.Set(0, result);
}

void AttentionOp::Evaluate(Frame& frame) const {
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  for (int64_t row = 0; row < y.dim(0); ++row) {
    for (int64_t position = 0; position < y.dim(1); ++position) {
      Watch::Check();
      for (int64_t head = 0; head < y.dim(2); ++head) Attend(*this, frame, row, position, head);
    }
  }
}

bool AttentionOp::KeepsRowsApart(const Node& node) {
  return CarriesBatch(node, kQueries) && CarriesBatch(node, kKeys) && CarriesBatch(node, kValues) &&
         BroadcastsWithinRows(node);
}

}  // namespace vivace
