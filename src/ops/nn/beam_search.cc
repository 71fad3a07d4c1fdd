#include "ops/nn/beam_search.h"

#include <algorithm>
#include <cmath>

#include "ops/common.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

constexpr float kNever = -INFINITY;

float LogOfSum(float a, float b) {
  const auto [low, high] = std::minmax(a, b);
  return low == kNever ? high : high + std::log1p(std::exp(low - high));
}

// Log probabilities that the steps so far spell a prefix: by how they end, and in all.
struct Odds {
  float blank = kNever;
  float label = kNever;
  float total = kNever;
};

// A node in the tree of all the prefixes that have ever lasted through a step.
struct Prefix {
  Prefix* parent = nullptr;
  int64_t label = -1;
  Odds now;
  Odds before;  // One step earlier.
  bool in_beam = false;
  Prefix* child = nullptr;
  Prefix* sibling = nullptr;

  // A label counts as a further one after its like only if a blank parts the two.
  float OddsBefore(int64_t next) const { return next == label ? before.blank : before.total; }
};

bool IsLikelier(const Prefix* a, const Prefix* b) { return a->now.total > b->now.total; }

// Which prefixes are tried depends on the order in which others have been pushed out, so that is
// TensorFlow's: the likeliest prefix first, and its labels in turn.
class Beam {
 public:
  static int64_t Bytes(int64_t steps, int64_t classes, int64_t width) {
    const int64_t tree = ElementCount({steps + 1, width, sizeof(Prefix)});
    return tree + (2 * width + classes) * int64_t{sizeof(void*)};
  }

  Beam(int64_t classes, int64_t width, std::byte* memory)
      : blank_(classes - 1),
        width_(width),
        heap_(reinterpret_cast<Prefix**>(memory)),
        ranked_(heap_ + width),
        children_(ranked_ + width),
        unused_(reinterpret_cast<Prefix*>(children_ + classes)) {
    *unused_ = {.now = {.blank = 0, .total = 0}};
    Admit(unused_++);
  }

  // The likeliest first.
  std::span<Prefix*> Ranked() {
    std::sort_heap(ranked_, std::copy_n(heap_, size_, ranked_), IsLikelier);
    return {ranked_, static_cast<size_t>(size_)};
  }

  void Step(const float* log_probabilities) {
    const std::span<Prefix*> ranked = Ranked();
    for (Prefix* prefix : ranked) prefix->before = prefix->now;
    for (Prefix* prefix : ranked) Continue(*prefix, log_probabilities);
    std::make_heap(heap_, heap_ + size_, IsLikelier);
    first_new_ = unused_;
    spare_ = nullptr;
    for (Prefix* prefix : ranked) {
      if (Qualifies(prefix->before.total)) Extend(*prefix, log_probabilities);
    }
    for (Prefix* added = first_new_; added != unused_; ++added) {
      if (added->in_beam) added->sibling = std::exchange(added->parent->child, added);
    }
  }

 private:
  bool Qualifies(float total) const {
    return total > (size_ < width_ ? kNever : heap_[0]->now.total);
  }

  void Continue(Prefix& prefix, const float* log_probabilities) const {
    Odds& odds = prefix.now;
    if (prefix.parent != nullptr) {
      if (prefix.parent->in_beam) {
        odds.label = LogOfSum(odds.label, prefix.parent->OddsBefore(prefix.label));
      }
      odds.label += log_probabilities[prefix.label];
    }
    odds.blank = prefix.before.total + log_probabilities[blank_];
    odds.total = LogOfSum(odds.blank, odds.label);
  }

  void Extend(Prefix& prefix, const float* log_probabilities) {
    Watch::Check();
    std::fill_n(children_, blank_, nullptr);
    for (Prefix* child = prefix.child; child != nullptr; child = child->sibling) {
      children_[child->label] = child;
    }
    for (int64_t label = 0; label < blank_; ++label) {
      Prefix* child = children_[label];
      if (child != nullptr && child->in_beam) continue;
      const float odds = log_probabilities[label] + prefix.OddsBefore(label);
      if (!Qualifies(odds)) {
        if (child != nullptr) child->before = {};
        continue;
      }
      MakeRoom();
      if (child == nullptr) *(child = Unused()) = {&prefix, label};
      child->now = {.label = odds, .total = odds};
      Admit(child);
    }
  }

  void Admit(Prefix* prefix) {
    prefix->in_beam = true;
    heap_[size_++] = prefix;
    std::push_heap(heap_, heap_ + size_, IsLikelier);
  }

  // The node of a prefix that goes in the step that added it is used again, so that a step needs
  // no more of them than the beam is wide.
  void MakeRoom() {
    if (size_ < width_) return;
    std::pop_heap(heap_, heap_ + size_--, IsLikelier);
    Prefix* gone = heap_[size_];
    gone->in_beam = false;
    if (gone >= first_new_) gone->sibling = std::exchange(spare_, gone);
  }

  Prefix* Unused() {
    return spare_ != nullptr ? std::exchange(spare_, spare_->sibling) : unused_++;
  }

  int64_t blank_;
  int64_t width_;
  int64_t size_ = 0;
  Prefix** heap_;  // The beam, with its least likely prefix on top.
  Prefix** ranked_;
  Prefix** children_;  // Of the prefix that is being extended, by label.
  Prefix* unused_;
  Prefix* first_new_ = nullptr;  // In this step.
  Prefix* spare_ = nullptr;
};

// Returns how many labels it wrote.
int64_t Spell(const Prefix* prefix, bool merge_repeated, int64_t* labels) {
  int64_t* end = labels;
  for (; prefix->parent != nullptr; prefix = prefix->parent) *end++ = prefix->label;
  std::reverse(labels, end);
  return (merge_repeated ? std::unique(labels, end) : end) - labels;
}

// Takes log probabilities, and the lengths.
struct BeamSearchOp : BeamSearchOptions {
  static constexpr OpTraits kTraits = {.name = "BeamSearch"};

  std::string Attributes() const {
    return fmt::format("width={}, paths={}, merge={}", width, paths, merge_repeated);
  }

  void Infer(Inference& shapes) const {
    const Dims logits = shapes.Expect(0, Dims::Filled(3, Dim()), "the logits");
    if (logits[2] == 0) Fail<InputError>("there are no classes, not even the blank");
    const Dim batch = shapes.Expect(1, {logits[0]}, "the lengths")[0];
    shapes.Set(0, {paths, batch, logits[1]});
    shapes.Set(1, {paths, batch});
    shapes.Set(2, {batch, paths});
  }

  void Evaluate(Frame& frame) const {
    const int64_t batch = frame.input(0).dim(0);
    const int64_t steps = frame.input(0).dim(1);
    const int64_t classes = frame.input(0).dim(2);
    for (int64_t row = 0; row < batch; ++row) {
      const int64_t length = IndexAt(frame.input(1), row);
      if (length > steps) Fail<InputError>("a length is {}, but there are {} steps", length, steps);
      Beam beam(classes, width, frame.Scratch(Beam::Bytes(steps, classes, width)));
      for (int64_t step = 0; step < length; ++step) {
        beam.Step(frame.in<float>(0) + (row * steps + step) * classes);
      }
      const std::span<Prefix*> ranked = beam.Ranked();
      if (std::ssize(ranked) < paths) {
        Fail<InputError>("{} paths are asked for, but there are only {}", paths, ranked.size());
      }
      for (int64_t path = 0; path < paths; ++path) {
        int64_t* labels = frame.out<int64_t>(0) + (path * batch + row) * steps;
        const int64_t count = Spell(ranked[path], merge_repeated, labels);
        std::fill(labels + count, labels + steps, 0);
        frame.out<int64_t>(1)[path * batch + row] = count;
        frame.out<float>(2)[row * paths + path] = ranked[path]->now.total;
      }
    }
  }
};

}  // namespace

LikeliestPaths SearchBeam(Value logits, Value lengths, const BeamSearchOptions& options) {
  if (options.paths < 1 || options.paths > options.width) {
    Fail<InputError>("a beam of width {} cannot give {} paths", options.width, options.paths);
  }
  if (logits.dtype() != DType::kFloat32) Fail<UnsupportedError>("it is computed only in float32");
  const Values found = EmitMany(BeamSearchOp{options}, {LogSoftmax(logits), AsIndex(lengths)},
                                {DType::kInt64, DType::kInt64, DType::kFloat32});
  return {found[0], found[1], found[2]};
}

}  // namespace vivace
