#include "graph/state.h"

#include <utility>

namespace vivace {

State::State(std::span<const Variable> variables) {
  slots_.reserve(variables.size());
  for (const Variable& variable : variables) slots_.push_back({variable, {variable.initial}});
}

const TensorView& State::Read(int variable) const {
  const Slot& slot = slots_.at(variable);
  return slot.written ? slot.pending.value : slot.current.value;
}

void State::Write(int variable, const TensorView& value) {
  Slot& slot = slots_.at(variable);
  if (value.dtype() == DType::kString) {
    slot.pending.value = Tensor::CopyOf(value);
  } else {
    std::byte* data = slot.pending.buffer.Reserve(value.byte_size());
    CopyBytes(value.bytes(), value.byte_size(), data);
    slot.pending.value = {{value.dtype(), value.shape(), data}, nullptr};
  }
  slot.written = true;
}

void State::Commit() {
  for (Slot& slot : slots_) {
    if (std::exchange(slot.written, false)) std::swap(slot.current, slot.pending);
  }
}

void State::Rollback() {
  for (Slot& slot : slots_) slot.written = false;
}

void State::Reset() {
  for (Slot& slot : slots_) slot.current.value = slot.variable.initial;
}

void State::ResetTransient() {
  for (Slot& slot : slots_) {
    if (slot.variable.transient) slot.current.value = slot.variable.initial;
  }
}

}  // namespace vivace
