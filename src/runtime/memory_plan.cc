#include <algorithm>
#include <map>

#include "ops/control/effects.h"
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

  size_t Add(double bytes) {
    sizes_.push_back(bytes);
    return sizes_.size() - 1;
  }
  // The smallest free one that is large enough, or else the largest, or else a new one.
  size_t Acquire(double bytes) {
    if (free_.empty()) return Add(bytes);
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

// Whether step `index` updates a value that nothing else needs any more.
bool UpdatesSpentValue(const Plan& plan, size_t index, const std::vector<size_t>& last_use) {
  const Plan::Step& step = plan.steps[index];
  if (!step.node->op->traits().updates_input || step.kind != Place::kLate) return false;
  const int root = plan.places[step.inputs[0]].root;
  const auto shares = [&](int place) { return place >= 0 && plan.places[place].root == root; };
  return last_use[root] == index &&
         std::none_of(step.inputs.begin() + 1, step.inputs.end(), shares);
}

// Marks the steps that may work in place, and keeps such an input alive as long as their output.
void MarkInPlace(Plan& plan, int writable_inputs, std::vector<size_t>& last_use) {
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    if (!UpdatesSpentValue(plan, i, last_use)) continue;
    const int root = plan.places[plan.steps[i].inputs[0]].root;
    const Place& place = plan.places[root];
    const bool is_own = place.kind >= Place::kPlanned && !place.value.node().As<BorrowVariableOp>();
    plan.steps[i].in_place = is_own || root < writable_inputs;
  }
  for (size_t i = plan.steps.size(); i-- > 0;) {
    const Plan::Step& step = plan.steps[i];
    if (step.in_place) last_use[plan.places[step.inputs[0]].root] = last_use[step.outputs[0]];
  }
}

// The input that step `index` updates to an output of the same shape, or else -1.
int CarriedInput(const Plan& plan, size_t index, const std::vector<size_t>& last_use) {
  const Plan::Step& step = plan.steps[index];
  if (step.in_place || !UpdatesSpentValue(plan, index, last_use) ||
      step.inputs[0] >= plan.input_count)
    return -1;
  const Value input = step.node->input(0);
  const Value output = step.node->output();
  const bool is_alike = input.ranked() && output.ranked() && input.dims() == output.dims() &&
                        input.dtype() != DType::kString;
  return is_alike && last_use[step.outputs[0]] == plan.steps.size() ? step.inputs[0] : -1;
}

}  // namespace

void AssignMemory(Plan& plan, int writable_inputs) {
  std::vector<size_t> last_use = LastUses(plan);
  MarkInPlace(plan, writable_inputs, last_use);

  Slots slots;
  Slots buffers;
  std::vector<std::vector<int>> dying(plan.steps.size() + 1);
  plan.carrying_buffers.assign(plan.input_count, -1);
  for (const int i : plan.running) {
    for (const int output : plan.steps[i].outputs) {
      Place& place = plan.places[output];
      if (place.root != output) continue;
      if (const int input = CarriedInput(plan, i, last_use); input >= 0) {
        place.where = buffers.Add(GuessBytes(place.value));
        plan.carrying_buffers[input] = static_cast<int>(place.where);
      } else {
        place.where =
            (place.kind == Place::kLate ? buffers : slots).Acquire(GuessBytes(place.value));
      }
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
