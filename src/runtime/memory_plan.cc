#include <algorithm>
#include <map>

#include "runtime/plan.h"

namespace vivace {
namespace {

using Place = Plan::Place;

// Enough to tell large values from small ones before their shapes are known.
double GuessBytes(Value value) {
  constexpr double kTypicalSize = 16;
  auto bytes = static_cast<double>(SizeOf(value.dtype()));
  for (const Dim dim : value.info().dims.value_or(Dims{Dim(), Dim()})) {
    bytes *= dim.known() ? static_cast<double>(dim.value()) : kTypicalSize;
  }
  return bytes;
}

// Numbered slots, each as large as the largest value that it ever holds.
class Slots {
 public:
  size_t count() const { return sizes_.size(); }

  // The smallest free one that is large enough, or else the largest, or else a new one.
  size_t Acquire(double bytes) {
    if (free_.empty()) {
      sizes_.push_back(bytes);
      return sizes_.size() - 1;
    }
    auto best = free_.lower_bound(bytes);
    if (best == free_.end()) --best;
    const size_t slot = best->second;
    free_.erase(best);
    sizes_[slot] = std::max(sizes_[slot], bytes);
    return slot;
  }
  void Release(size_t slot) { free_.emplace(sizes_[slot], slot); }

 private:
  std::vector<double> sizes_;
  std::multimap<double, size_t> free_;
};

// For each root, the last step that needs its memory: past the end for an output.
std::vector<size_t> LastUses(const Plan& plan) {
  std::vector<size_t> last_use(plan.places.size());
  for (const int i : plan.running) {
    for (const auto* places : {&plan.steps[i].inputs, &plan.steps[i].outputs}) {
      for (const int place : *places) {
        if (place >= 0) last_use[plan.places[place].root] = i;
      }
    }
  }
  for (const int output : plan.outputs) last_use[plan.places[output].root] = plan.steps.size();
  return last_use;
}

// Marks the steps that may work in place, and keeps such an input alive as long as their output.
void MarkInPlace(Plan& plan, int writable_inputs, std::vector<size_t>& last_use) {
  for (size_t i = plan.steps.size(); i-- > 0;) {
    Plan::Step& step = plan.steps[i];
    if (!step.node->op->traits().updates_input) continue;
    const int root = plan.places[step.inputs[0]].root;
    const auto shares = [&](int place) { return place >= 0 && plan.places[place].root == root; };
    step.in_place = (plan.places[root].kind >= Place::kPlanned || root < writable_inputs) &&
                    last_use[root] == i &&
                    std::none_of(step.inputs.begin() + 1, step.inputs.end(), shares);
  }
  for (size_t i = plan.steps.size(); i-- > 0;) {
    const Plan::Step& step = plan.steps[i];
    if (step.in_place) last_use[plan.places[step.inputs[0]].root] = last_use[step.outputs[0]];
  }
}

}  // namespace

void AssignMemory(Plan& plan, int writable_inputs) {
  std::vector<size_t> last_use = LastUses(plan);
  MarkInPlace(plan, writable_inputs, last_use);

  Slots slots;
  Slots buffers;
  std::vector<std::vector<int>> dying(plan.steps.size() + 1);
  for (const int i : plan.running) {
    for (const int output : plan.steps[i].outputs) {
      Place& place = plan.places[output];
      if (place.root != output) continue;
      place.where = (place.kind == Place::kLate ? buffers : slots).Acquire(GuessBytes(place.value));
      dying[last_use[output]].push_back(output);
    }
    for (const int dead : dying[i]) {
      const Place& place = plan.places[dead];
      (place.kind == Place::kLate ? buffers : slots).Release(place.where);
    }
  }
  plan.slot_count = slots.count();
  plan.buffer_count = buffers.count();
}

}  // namespace vivace
