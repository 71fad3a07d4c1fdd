#include "ops/fused/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ops/common.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

template <typename T>
PerAxis<T> Reordered(const PerAxis<T>& items, const Shape& order) {
  PerAxis<T> result;
  for (const int64_t axis : order) result.push_back(items[static_cast<int>(axis)]);
  return result;
}

// Where the element at `place` is, or the first of them if that leaves out the last axes.
int64_t Offset(const Shape& place, const Strides& strides) {
  return std::inner_product(place.begin(), place.end(), strides.begin(), int64_t{0});
}

// `place` is the head and the query that the scores belong to.
void EditScores(const AttentionOp& op, const Frame& frame, bool after_softmax, const Shape& place,
                std::span<double> scores) {
  for (int e = 0; e < std::ssize(op.edits); ++e) {
    const AttentionOp::Edit& edit = op.edits[e];
    if (edit.after_softmax != after_softmax) continue;
    const TensorView& operand = frame.input(AttentionOp::kFirstOperand + e);
    const Strides strides = BroadcastStrides(operand.shape(), place.size() + 1);
    int64_t at = Offset(place, strides);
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
      at += strides.back();
    }
  }
}

// One array of one head.
struct Matrix {
  Matrix(const AttentionOp& op, int role, const TensorView& array, Shape head) {
    const Strides strides = op.StridesAs(role, array);
    const bool shared = role == AttentionOp::kKeys || role == AttentionOp::kValues;
    if (shared && !head.empty()) head.back() /= op.group;
    data = array.data<float>() + Offset(head, strides);
    position_stride = strides[head.size()];
    feature_stride = strides.back();
  }

  float& operator()(int64_t position, int64_t feature) const {
    return data[position * position_stride + feature * feature_stride];
  }

  float* data;
  int64_t position_stride;
  int64_t feature_stride;
};

void Attend(const AttentionOp& op, Frame& frame, const Shape& place) {
  using Op = AttentionOp;
  const Shape head = place.Sub(0, place.size() - 1);
  const Matrix queries(op, Op::kQueries, frame.input(Op::kQueries), head);
  const Matrix keys(op, Op::kKeys, frame.input(Op::kKeys), head);
  const Matrix values(op, Op::kValues, frame.input(Op::kValues), head);
  const Matrix result(op, Op::kResult, frame.output(), head);
  const Matrix past_keys(op, Op::kKeys, op.Past(Op::kKeys, frame), head);
  const Matrix past_values(op, Op::kValues, op.Past(Op::kValues, frame), head);
  const int64_t past = op.ShapeAs(Op::kValues, op.Past(Op::kValues, frame))[head.size()];
  const int64_t count = past + op.ShapeAs(Op::kValues, frame.input(Op::kValues))[head.size()];
  const std::span scores(frame.Scratch<double>(count), count);
  for (int64_t i = 0; i < count; ++i) {
    double sum = 0;
    for (int64_t k = 0; k < frame.input(Op::kQueries).dim(-1); ++k) {
      sum += double{queries(place.back(), k)} * (i < past ? past_keys(i, k) : keys(i - past, k));
    }
    scores[i] = sum * op.scale;
  }
  EditScores(op, frame, false, place, scores);
  const double largest = count > 0 ? *std::ranges::max_element(scores) : 0;
  for (double& score : scores) score = std::exp(score - largest);
  const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) score /= total;
  EditScores(op, frame, true, place, scores);
  for (int64_t k = 0; k < frame.output().dim(-1); ++k) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i)
      sum += scores[i] * (i < past ? past_values(i, k) : values(i - past, k));
    result(place.back(), k) = static_cast<float>(sum);
  }
}

}  // namespace

std::string AttentionOp::Attributes() const {
  std::string text = fmt::format("{} {} {} -> {}, scale {}", orders[kQueries], orders[kKeys],
                                 orders[kValues], orders[kResult], scale);
  if (group > 1) text += fmt::format(", group {}", group);
  if (stack_places[0] != kUnstacked || stack_places[1] != kUnstacked)
    text += fmt::format(", stacked at {} {}", stack_places[0], stack_places[1]);
  for (const Edit& edit : edits) {
    text +=
        fmt::format(", {}{}", edit.after_softmax ? "then " : "",
                    edit.fn ? BinaryOp{*edit.fn}.Attributes() : fmt::format("mask({})", edit.fill));
  }
  return text;
}

void AttentionOp::Infer(Inference& shapes) const {
  const int rank = orders[kResult].size();
  Dim past_length;
  const auto operand = [&](int role, std::string_view name) {
    Dims dims = Reordered(shapes.Ranked(role, rank, name), orders[role]);
    if (const int input = kPastKeys + role - kKeys; role != kQueries && shapes.has_input(input)) {
      const int stacked = stack_places[role - kKeys] == kUnstacked ? 0 : 1;
      Dims past =
          Reordered(shapes.Ranked(input, rank + stacked, "the cache").From(stacked), orders[role]);
      const Dim length = std::exchange(past[rank - 2], dims[rank - 2]);
      const std::optional<Dims> both = Unify(past, dims);
      if (!both || Differ(length, std::exchange(past_length, length))) {
        Fail<InputError>("a cache of shape {} does not fit {} of shape {}", shapes.dims(input),
                         name, shapes.dims(role));
      }
      dims = *both;
      dims[rank - 2] = dims[rank - 2] + length;
    }
    if (role != kQueries && group > 1) dims[rank - 3] = dims[rank - 3] * group;
    return dims;
  };
  const Dims queries = operand(kQueries, "the queries");
  const Dims keys = operand(kKeys, "the keys");
  const Dims values = operand(kValues, "the values");
  Dims scores = Broadcast(queries.Sub(0, rank - 2), keys.Sub(0, rank - 2));
  scores.push_back(queries[rank - 2]);
  scores.push_back(keys[rank - 2]);
  for (int i = kFirstOperand; i < shapes.input_count(); ++i) {
    scores = Broadcast(scores, shapes.dims(i));
  }
  if (Differ(queries.back(), keys.back()) ||
      (shapes.has_input(kPastKeys) && Differ(keys[rank - 2], values[rank - 2])) ||
      Differ(scores.back(), values[rank - 2])) {
    Fail<InputError>("queries {}, keys {} and values {} do not fit", queries, keys, values);
  }
  Dims result = Broadcast(scores.Sub(0, rank - 2), values.Sub(0, rank - 2));
  result.push_back(scores[rank - 2]);
  result.push_back(values.back());
  Dims stored = result;
  for (int axis = 0; axis < rank; ++axis) {
    stored[static_cast<int>(orders[kResult][axis])] = result[axis];
  }
  shapes.Set(0, stored);
}

void AttentionOp::Evaluate(Frame& frame) const {
  if (frame.output().size() == 0) return;
  const Shape result = ShapeAs(kResult, frame.output());
  const Shape places = result.Sub(0, result.size() - 1);
  Shape place = Shape::Filled(places.size(), 0);
  do {
    Watch::Check();
    Attend(*this, frame, place);
  } while (NextIndex(place, places));
}

bool AttentionOp::KeepsRowsApart(const Node& node) const {
  if (node.input(kPastKeys) || orders[kResult][0] != 0 ||
      orders[kResult].size() < (group > 1 ? 4 : 3))
    return false;
  for (const int role : {kQueries, kKeys, kValues}) {
    if (CarriesBatch(node, role) && orders[role][0] != 0) return false;
  }
  return BroadcastsWithinRows(node);
}

TensorView AttentionOp::Past(int role, const Frame& frame) const {
  const int input = kPastKeys + role - kKeys;
  if (!frame.has_input(input)) {
    Shape none = frame.input(role).shape();
    none[static_cast<int>(orders[role][none.size() - 2])] = 0;
    return {DType::kFloat32, none, frame.input(role).bytes()};
  }
  const TensorView& past = frame.input(input);
  const int64_t place = stack_places[role - kKeys];
  if (place == kUnstacked) return past;
  return {DType::kFloat32, past.shape().From(1),
          past.data<float>() + past.size() / past.dim(0) * place};
}

Shape AttentionOp::ShapeAs(int role, const TensorView& array) const {
  return Reordered(array.shape(), orders[role]);
}

Strides AttentionOp::StridesAs(int role, const TensorView& array) const {
  Strides strides = Reordered(BroadcastStrides(array.shape(), array.rank()), orders[role]);
  if (ShapeAs(role, array).back() == 1) strides.back() = 1;
  return strides;
}

}  // namespace vivace
