#include "runtime/packings.h"

#include <utility>

#include "base/fork.h"
#include "eval/constants.h"
#include "graph/leaves.h"

namespace vivace {

Packings::Packings(Source source, int threads)
    : source_(std::move(source)),
      precision_(PrecisionNamed(source_.precision)),
      threads_(threads) {}

Source::Part* Packings::ReplaceablePart(Value constant) {
  // A smaller weight is not worth the time that get_weights would take to unpack it.
  constexpr size_t kFewestBytes = 512 << 10;
  while (constant.node().op->traits().is_view) constant = constant.node().input(0);
  const auto* weight = constant.node().As<WeightOp>();
  if (frozen_ || weight == nullptr || constant.dtype() != DType::kFloat32) return nullptr;
  Source::Part& part = source_.parts[weight->part];
  return part.value.owner().use_count() == 1 && part.value.byte_size() >= kFewestBytes ? &part
                                                                                       : nullptr;
}

std::shared_ptr<const void> Packings::Get(Value constant, const std::string& form, Pack pack) {
  const std::string key = form + DescribeDerivation(constant);
  {
    const NoFork no_fork;
    const std::lock_guard lock(mutex_);
    if (const auto found = made_.find(key); found != made_.end()) return found->second;
  }
  Source::Part* part = ReplaceablePart(constant);
  Packing packing = pack(
      part ? part->value.Reshaped(constant.shape().value()) : EvaluateConstant(constant, source_),
      part != nullptr);
  if (part != nullptr && packing.unpack) {
    part->value = Tensor({DType::kFloat32, part->value.shape(), nullptr}, nullptr);
    part->unpack = std::move(packing.unpack);
  }
  const NoFork no_fork;
  const std::lock_guard lock(mutex_);
  return made_.try_emplace(key, packing.data).first->second;
}

}  // namespace vivace
