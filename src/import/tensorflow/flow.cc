#include "import/tensorflow/flow.h"

#include <algorithm>

#include "base/convert.h"
#include "ops/common.h"
#include "ops/control/control.h"
#include "ops/math/unary.h"

namespace vivace::tensorflow {
namespace {

// Thrown when a result turns out not to be a tensor, so that the subgraph is built without it.
struct StartOver {};

bool IsTensor(const Item& item) { return std::holds_alternative<Value>(item); }

Values TensorsAmong(const Items& items) {
  Values values;
  for (const Item& item : items) {
    if (IsTensor(item)) values.push_back(std::get<Value>(item));
  }
  return values;
}

Items WithTensors(Items items, const Values& values) {
  auto next = values.begin();
  for (Item& item : items) {
    if (IsTensor(item)) item = *next++;
  }
  return items;
}

// Keeps the results that are tensors in `pattern`, and records in it any that is newly refused.
Values Conform(const Items& results, Items& pattern, Context& context) {
  if (results.size() != pattern.size()) {
    Fail<InputError>("it gives {} results where {} are due", results.size(), pattern.size());
  }
  Values values;
  bool changed = false;
  for (size_t i = 0; i < results.size(); ++i) {
    Refusal refusal = RefusalOf(results[i]);
    if (refusal || RefusalOf(pattern[i])) {
      changed |= IsTensor(pattern[i]);
      refusal.Add(RefusalOf(pattern[i]));
      pattern[i] = refusal;
    } else if (IsTensor(pattern[i])) {
      values.push_back(context.ValueOf(results[i]));
    } else {
      const auto* before = std::get_if<Resource*>(&pattern[i]);
      const auto* after = std::get_if<Resource*>(&results[i]);
      if (before == nullptr || after == nullptr || *before != *after) {
        Fail<UnsupportedError>("it chooses among variables or tables");
      }
    }
  }
  if (changed) throw StartOver();
  return values;
}

Items BuildBranches(Value index, const std::vector<std::function<Items()>>& branches,
                    Context& context) {
  std::optional<Items> pattern;
  std::vector<Branch> builders;
  for (size_t i = 0; i < branches.size(); ++i) {
    builders.emplace_back([&, i] {
      const Items results = branches[i]();
      if (!pattern) pattern = results;
      return Conform(results, *pattern, context);
    });
  }
  for (;;) {
    try {
      const Values values = Case(index, builders);
      return WithTensors(pattern.value(), values);
    } catch (const StartOver&) {
      continue;
    }
  }
}

}  // namespace

Items LoopOver(Items initial, const std::function<Item(const Items&)>& condition,
               const std::function<Items(const Items&)>& body, Context& context) {
  const auto holds = [&](const Values& values) {
    return Cast(context.ValueOf(condition(WithTensors(initial, values))), DType::kBool);
  };
  const auto turn = [&](const Values& values) {
    return Conform(body(WithTensors(initial, values)), initial, context);
  };
  for (;;) {
    try {
      const Values values = While(TensorsAmong(initial), holds, turn);
      return WithTensors(initial, values);
    } catch (const StartOver&) {
      continue;
    }
  }
}

Items BranchOver(Value index, const std::vector<std::function<Items()>>& branches,
                 Context& context) {
  if (branches.empty()) Fail<InputError>("it has no branches");
  index = Cast(index, DType::kInt32);
  if (const Tensor* known = index.literal(); known != nullptr && known->size() == 1) {
    return branches[std::min<size_t>(IndexAt(*known, 0), branches.size() - 1)]();
  }
  return BuildBranches(index, branches, context);
}

}  // namespace vivace::tensorflow
