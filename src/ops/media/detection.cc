#include "ops/media/detection.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "ops/common.h"
#include "ops/quantized/integer.h"
#include "ops/quantized/quantize.h"

namespace vivace {
namespace {

enum { kOffsets, kScores, kAnchors };
enum { kBoxes, kClasses, kBestScores, kCount };

// Far more than any detector has, and few enough to allocate.
constexpr int64_t kMostRows = 1 << 20;

struct Box {
  float top, left, bottom, right;

  float Area() const { return (bottom - top) * (right - left); }
};

float Overlap(const Box& a, const Box& b) {
  if (a.Area() <= 0 || b.Area() <= 0) return 0;
  const float shared = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0F) *
                       std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0F);
  return shared / (a.Area() + b.Area() - shared);
}

struct Candidate {
  float score;
  int32_t kind;
  int64_t anchor;
};

// Of equal scores, the lower class is the better, and then the lower anchor.
constexpr auto kBetter = [](const Candidate& a, const Candidate& b) {
  if (a.score != b.score) return a.score > b.score;
  return a.kind != b.kind ? a.kind < b.kind : a.anchor < b.anchor;
};
constexpr auto kWorse = [](const Candidate& a, const Candidate& b) { return kBetter(b, a); };

// The largest of some bytes, sixteen at a time: the compiler would take them one by one.
template <typename T>
int Largest(const T* bytes, int count) {
  using Block [[gnu::vector_size(16)]] = T;
  if (count < 16) return *std::max_element(bytes, bytes + count);
  Block most;
  std::memcpy(&most, bytes + count - 16, sizeof(most));
  for (int i = 0; i + 16 < count; i += 16) {
    Block next;
    std::memcpy(&next, bytes + i, sizeof(next));
    most = next > most ? next : most;
  }
  T best = most[0];
  for (int i = 1; i < 16; ++i) best = std::max<T>(best, most[i]);
  return best;
}

// The scores of the classes: floats, or bytes that are dequantized only as they are needed.
class Scores {
 public:
  Scores(const TensorView& scores, int classes, OperandScale scale)
      : scores_(scores), columns_(scores.dim(2)), classes_(classes), scale_(scale) {}

  float At(int64_t anchor, int kind) const {
    const int64_t i = First(anchor) + kind;
    return IsByte(scores_.dtype()) ? Real(ByteAt(scores_, i)) : scores_.data<float>()[i];
  }

  float Best(int64_t anchor) const {
    const int64_t i = First(anchor);
    if (scores_.dtype() == DType::kInt8) return Real(Largest(scores_.data<int8_t>() + i, classes_));
    if (IsByte(scores_.dtype())) return Real(Largest(scores_.data<uint8_t>() + i, classes_));
    const float* scores = scores_.data<float>() + i;
    return std::reduce(scores, scores + classes_, scores[0],
                       [](float a, float b) { return a > b ? a : b; });
  }

 private:
  int64_t First(int64_t anchor) const { return (anchor + 1) * columns_ - classes_; }
  float Real(int byte) const { return scale_.scale * static_cast<float>(byte - scale_.zero); }

  const TensorView& scores_;
  int64_t columns_;
  int classes_;
  OperandScale scale_;
};

// One call of the op.
class Search {
 public:
  Search(const Detector& detector, OperandScale score_scale, Frame& frame)
      : detector_(detector),
        frame_(frame),
        scores_(frame.input(kScores), detector.classes, score_scale),
        anchors_(frame.input(kAnchors).dim(0)) {
    const int64_t most = detector.most;
    const int64_t candidates = std::max<int64_t>(anchors_, detector.classes);
    const size_t candidate_bytes = (candidates + 2 * most) * sizeof(Candidate);
    std::byte* scratch = frame.Scratch(candidate_bytes + most * sizeof(Box));
    candidates_ = reinterpret_cast<Candidate*>(scratch);
    kept_ = candidates_ + candidates;
    kept_boxes_ = reinterpret_cast<Box*>(scratch + candidate_bytes);
  }

  // These return the count of boxes.
  int ByAnchor() {
    const auto best_score = [&](int64_t anchor) { return scores_.Best(anchor); };
    const int count = Suppress(0, best_score, detector_.most, kept_);
    const int ranks = std::min(detector_.classes_per_box, detector_.classes);
    for (int i = 0; i < count; ++i) {
      const int64_t anchor = kept_[i].anchor;
      for (int kind = 0; kind < detector_.classes; ++kind) {
        const float score = scores_.At(anchor, kind);
        candidates_[kind] = {std::isnan(score) ? -INFINITY : score, kind, anchor};
      }
      std::partial_sort(candidates_, candidates_ + ranks, candidates_ + detector_.classes, kBetter);
      for (int rank = 0; rank < ranks; ++rank) {
        Write(i * detector_.classes_per_box + rank, candidates_[rank]);
      }
    }
    return count;
  }

  int ByClass() {
    int count = 0;
    for (int kind = 0; kind < detector_.classes; ++kind) {
      const auto score = [&](int64_t anchor) { return scores_.At(anchor, kind); };
      count +=
          Suppress(kind, score, std::min(detector_.most_per_class, detector_.most), kept_ + count);
      std::sort(kept_, kept_ + count, kBetter);
      count = std::min(count, detector_.most);
    }
    for (int i = 0; i < count; ++i) Write(i, kept_[i]);
    return count;
  }

 private:
  Box BoxOf(int64_t anchor) const {
    const float* offset = frame_.in<float>(kOffsets) + anchor * frame_.input(kOffsets).dim(2);
    const float* prior = frame_.in<float>(kAnchors) + anchor * 4;
    const auto scaled = [&](int i) { return double{offset[i]} / detector_.scales[i]; };
    const auto y = static_cast<float>(scaled(0) * prior[2] + prior[0]);
    const auto x = static_cast<float>(scaled(1) * prior[3] + prior[1]);
    const auto half_height = static_cast<float>(0.5 * std::exp(scaled(2)) * prior[2]);
    const auto half_width = static_cast<float>(0.5 * std::exp(scaled(3)) * prior[3]);
    return {y - half_height, x - half_width, y + half_height, x + half_width};
  }

  // Few of the anchors are ever looked at, so they are kept in a heap, and decoded only then.
  template <typename F>
  int Suppress(int kind, const F& score_of, int most, Candidate* kept) {
    Candidate* end = candidates_;
    for (int64_t anchor = 0; anchor < anchors_; ++anchor) {
      const float score = score_of(anchor);
      if (score >= detector_.score_threshold) *end++ = {score, kind, anchor};
    }
    std::make_heap(candidates_, end, kWorse);
    int count = 0;
    while (count < most && end != candidates_) {
      std::pop_heap(candidates_, end--, kWorse);
      const Box box = BoxOf(end->anchor);
      const auto hides = [&](const Box& better) {
        return Overlap(better, box) > detector_.overlap;
      };
      if (std::any_of(kept_boxes_, kept_boxes_ + count, hides)) continue;
      kept_boxes_[count] = box;
      kept[count++] = *end;
    }
    return count;
  }

  void Write(int row, const Candidate& candidate) const {
    const Box box = BoxOf(candidate.anchor);
    CopyBytes(&box, sizeof(box), frame_.output(kBoxes).bytes() + row * sizeof(box));
    frame_.out<float>(kClasses)[row] = static_cast<float>(candidate.kind);
    frame_.out<float>(kBestScores)[row] = candidate.score;
  }

  const Detector& detector_;
  Frame& frame_;
  Scores scores_;
  int64_t anchors_;
  Candidate* candidates_;
  Candidate* kept_;
  Box* kept_boxes_;
};

struct DetectOp : Detector {
  static constexpr OpTraits kTraits = {.name = "Detect"};
  OperandScale score_scale;  // If the scores are bytes.

  std::string Attributes() const {
    return fmt::format(
        "{}, classes={}, scales=({}, {}, {}, {}), score={}, overlap={}, most={}x{}{}",
        ToString(score_scale), classes, scales[0], scales[1], scales[2], scales[3], score_threshold,
        overlap, most, classes_per_box,
        by_class ? fmt::format(", per_class={}", most_per_class) : "");
  }

  void Infer(Inference& shapes) const {
    const Dim anchors = shapes.Expect(kAnchors, {Dim(), 4}, "the tensor of anchors")[0];
    const Dim offsets = shapes.Expect(kOffsets, {1, anchors, Dim()}, "the tensor of boxes")[2];
    const Dim scores = shapes.Expect(kScores, {1, anchors, Dim()}, "the tensor of scores")[2];
    if ((offsets.known() && offsets.value() < 4) || (scores.known() && scores.value() < classes)) {
      Fail<InputError>("an anchor has {} offsets and {} scores, but needs 4 and {}", offsets,
                       scores, classes);
    }
    const int64_t rows = int64_t{most} * classes_per_box;
    shapes.Set(kBoxes, {1, rows, 4});
    shapes.Set(kClasses, {1, rows});
    shapes.Set(kBestScores, {1, rows});
    shapes.Set(kCount, {1});
  }

  void Evaluate(Frame& frame) const {
    for (const int output : {kBoxes, kClasses, kBestScores}) {
      std::fill_n(frame.out<float>(output), frame.output(output).size(), 0.0F);
    }
    Search search(*this, score_scale, frame);
    *frame.out<float>(kCount) = static_cast<float>(by_class ? search.ByClass() : search.ByAnchor());
  }
};

}  // namespace

Values Detect(Value offsets, Value scores, Value anchors, const Detector& detector) {
  for (const Value input : {offsets, scores, anchors}) {
    RequireDType(input, DType::kFloat32, "an input of a detector");
  }
  if (detector.classes < 1 || detector.most < 0 || detector.classes_per_box < 1 ||
      int64_t{detector.most} * detector.classes_per_box > kMostRows) {
    Fail<InputError>("it keeps {} boxes with {} of {} classes each", detector.most,
                     detector.classes_per_box, detector.classes);
  }
  if (!(detector.overlap > 0 && detector.overlap <= 1)) {
    Fail<InputError>("its threshold of overlap is {}, but must be in (0, 1]", detector.overlap);
  }
  DetectOp op = {detector};
  const auto* bytes = scores.node().As<DequantizeOp>();
  if (bytes != nullptr && !bytes->per_axis() && IsByte(scores.node().input(0).dtype()) &&
      std::abs(bytes->quantization.zero_points[0]) < 256) {
    op.score_scale = {bytes->quantization.scales[0],
                      static_cast<int>(bytes->quantization.zero_points[0])};
    scores = scores.node().input(0);
  }
  return EmitMany(op, {offsets, scores, anchors}, std::vector(4, DType::kFloat32));
}

}  // namespace vivace
