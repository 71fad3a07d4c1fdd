#include "ops/media/boxes.h"

#include <algorithm>
#include <cmath>

#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

enum { kBoxes, kScores, kMost, kOverlap, kThreshold, kSigma, kTotal };

struct Candidate {
  float score;
  int32_t box;
  int32_t kind;      // Its class.
  int32_t compared;  // With how many of the kept boxes.
};

bool Worse(const Candidate& a, const Candidate& b) {
  if (a.score != b.score) return a.score < b.score;
  return a.kind != b.kind ? a.kind > b.kind : a.box > b.box;
}

float IntersectionOverUnion(const float* a, const float* b) {
  float area_a = 1;
  float area_b = 1;
  float shared = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [low_a, high_a] = std::minmax(a[axis], a[axis + 2]);
    const auto [low_b, high_b] = std::minmax(b[axis], b[axis + 2]);
    area_a *= high_a - low_a;
    area_b *= high_b - low_b;
    shared *= std::max(std::min(high_a, high_b) - std::max(low_a, low_b), 0.0F);
  }
  return area_a <= 0 || area_b <= 0 ? 0 : shared / (area_a + area_b - shared);
}

// The boxes and scores of one class, which may lie among those of others.
struct Column {
  const float* boxes;
  int64_t box_stride;
  const float* scores;
  int64_t score_stride;
  int64_t count;
  int32_t kind = 0;

  const float* box(int32_t i) const { return boxes + i * box_stride; }
};

class Suppressor {
 public:
  explicit Suppressor(const Frame& frame, bool strict = false)
      : strict_(strict),
        most_(IndexAt(frame.input(kMost), 0)),
        overlap_(*frame.in<float>(kOverlap)),
        threshold_(*frame.in<float>(kThreshold)),
        sigma_(*frame.in<float>(kSigma)) {
    if (most_ < 0) Fail<InputError>("the number of boxes to keep is {}", most_);
    if (!(overlap_ >= 0 && overlap_ <= 1) || !(sigma_ >= 0)) {
      Fail<InputError>("the overlap is {} and sigma is {}, but they must be in [0, 1] and from 0",
                       overlap_, sigma_);
    }
  }

  // Fills `kept` and returns how many. Both arrays have room for the whole column.
  int32_t Run(const Column& column, Candidate* heap, Candidate* kept) const {
    Candidate* end = heap;
    for (int32_t i = 0; i < column.count; ++i) {
      const float score = column.scores[i * column.score_stride];
      if (score > threshold_) *end++ = {score, i, column.kind, 0};
    }
    std::make_heap(heap, end, Worse);
    int32_t count = 0;
    while (count < most_ && end != heap) {
      std::pop_heap(heap, end--, Worse);
      const float score = ScoreBeside(column, *end, {kept + end->compared, kept + count});
      if (score == end->score) {
        kept[count++] = *end;
      } else if (score > threshold_) {
        *end = {score, end->box, column.kind, count};
        std::push_heap(heap, ++end, Worse);
      }
    }
    return count;
  }

 private:
  // What is left of a candidate's score beside boxes that are kept. NaN if it is suppressed.
  float ScoreBeside(const Column& column, const Candidate& candidate,
                    std::span<const Candidate> kept) const {
    float score = candidate.score;
    for (auto other = kept.rbegin(); other != kept.rend() && score > threshold_; ++other) {
      const float shared = IntersectionOverUnion(column.box(candidate.box), column.box(other->box));
      if (strict_ && shared >= overlap_) return NAN;
      if (sigma_ > 0) {
        score *= std::exp(-0.5F / sigma_ * shared * shared);
      } else if (shared > overlap_) {
        return NAN;
      }
    }
    return score;
  }

  bool strict_;
  int64_t most_;
  float overlap_;
  float threshold_;
  float sigma_;
};

void ExpectScalars(const Inference& shapes) {
  for (int i = kMost; i < shapes.input_count(); ++i) shapes.Expect(i, {}, "a limit");
}

struct SuppressOp {
  static constexpr OpTraits kTraits = {.name = "NonMaxSuppression", .sized_by_data = true};
  bool strict;

  std::string Attributes() const { return strict ? "strict" : ""; }
  static void Infer(Inference& shapes) {
    ExpectScalars(shapes);
    shapes.Expect(kScores, {shapes.Expect(kBoxes, {Dim(), 4}, "the boxes")[0]}, "the scores");
    shapes.Set(0, {Dim()});
    shapes.Set(1, {Dim()});
  }

  void Evaluate(Frame& frame) const {
    const int64_t boxes = frame.input(kScores).size();
    auto* kept = frame.Scratch<Candidate>(2 * boxes);
    const Column column = {frame.in<float>(kBoxes), 4, frame.in<float>(kScores), 1, boxes};
    const int32_t count = Suppressor(frame, strict).Run(column, kept + boxes, kept);
    std::transform(kept, kept + count, frame.Allocate(0, {count}).data<int32_t>(),
                   [](const Candidate& c) { return c.box; });
    std::transform(kept, kept + count, frame.Allocate(1, {count}).data<float>(),
                   [](const Candidate& c) { return c.score; });
  }
};

struct SuppressByClassOp {
  static constexpr OpTraits kTraits = {.name = "SuppressByClass", .shape_inputs = 1 << kTotal};

  static bool KeepsRowsApart(const Node& /*node*/) { return true; }

  static void Infer(Inference& shapes) {
    ExpectScalars(shapes);
    const Dims boxes = shapes.Expect(kBoxes, {Dim(), Dim(), Dim(), 4}, "the boxes");
    const Dims scores = shapes.Expect(kScores, {boxes[0], boxes[1], Dim()}, "the scores");
    if (Differ(boxes[2], 1) && Differ(boxes[2], scores[2])) {
      Fail<InputError>("boxes of shape {} do not fit scores of shape {}", boxes, scores);
    }
    const Dim total = shapes.ranked(kTotal) ? shapes.contents(kTotal)[0] : Dim();
    shapes.Set(0, {scores[0], total, 4});
    shapes.Set(1, {scores[0], total});
    shapes.Set(2, {scores[0], total});
    shapes.Set(3, {scores[0]});
  }

  static void Evaluate(Frame& frame) {
    const Suppressor suppressor(frame);
    const int64_t boxes = frame.input(kScores).dim(1);
    const int64_t classes = frame.input(kScores).dim(2);
    const int64_t box_stride = frame.input(kBoxes).dim(2) * 4;
    const int64_t total = frame.output(1).dim(1);
    for (int i = 0; i < 3; ++i) std::fill_n(frame.out<float>(i), frame.output(i).size(), 0.0F);
    auto* heap = frame.Scratch<Candidate>(boxes * (classes + 1));
    Candidate* kept = heap + boxes;
    for (int64_t picture = 0; picture < frame.output(3).size(); ++picture) {
      const auto column = [&](int32_t kind) {
        return Column{frame.in<float>(kBoxes) + picture * boxes * box_stride +
                          (box_stride > 4 ? int64_t{kind} * 4 : 0),
                      box_stride,
                      frame.in<float>(kScores) + picture * boxes * classes + kind,
                      classes,
                      boxes,
                      kind};
      };
      int64_t found = 0;
      for (int32_t kind = 0; boxes > 0 && kind < classes; ++kind) {
        found += suppressor.Run(column(kind), heap, kept + found);
      }
      const int64_t count = std::min(found, total);
      std::partial_sort(kept, kept + count, kept + found,
                        [](const Candidate& a, const Candidate& b) { return Worse(b, a); });
      for (int64_t i = 0, at = picture * total; i < count; ++i, ++at) {
        std::copy_n(column(kept[i].kind).box(kept[i].box), 4, frame.out<float>(0) + at * 4);
        frame.out<float>(1)[at] = kept[i].score;
        frame.out<float>(2)[at] = static_cast<float>(kept[i].kind);
      }
      frame.out<int32_t>(3)[picture] = static_cast<int32_t>(count);
    }
  }
};

Values Operands(Value boxes, Value scores, const Suppression& suppression) {
  const auto as_float = [](Value x, double otherwise = 0) {
    return x ? Cast(WidenedFloat(x), DType::kFloat32) : Scalar(otherwise, DType::kFloat32);
  };
  return {as_float(boxes),
          as_float(scores),
          AsIndex(suppression.most),
          as_float(suppression.overlap),
          as_float(suppression.score_threshold, std::numeric_limits<float>::lowest()),
          as_float(suppression.sigma)};
}

}  // namespace

KeptBoxes NonMaxSuppression(Value boxes, Value scores, const Suppression& suppression,
                            bool strict) {
  const Values kept = EmitMany(SuppressOp{strict}, Operands(boxes, scores, suppression),
                               {DType::kInt32, DType::kFloat32});
  return {kept[0], kept[1]};
}

Detections SuppressByClass(Value boxes, Value scores, const Suppression& per_class, Value total) {
  Values inputs = Operands(boxes, scores, per_class);
  inputs.push_back(AsIndex(total));
  const Values found = EmitMany(SuppressByClassOp{}, inputs,
                                {DType::kFloat32, DType::kFloat32, DType::kFloat32, DType::kInt32});
  return {found[0], found[1], found[2], found[3]};
}

}  // namespace vivace
