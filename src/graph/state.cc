#include "graph/state.h"

#include <utility>

namespace vivace {

const TensorView& TensorCopy::Set(const TensorView& from) {
  if (from.dtype() == DType::kString) return value = Tensor::CopyOf(from);
  std::byte* data = buffer.Reserve(from.byte_size());
  CopyBytes(from.bytes(), from.byte_size(), data);
  return value = {{from.dtype(), from.shape(), data}, nullptr};
}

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
  slot.pending.Set(value);
  slot.written = true;
}

const TensorView& State::Edit(int variable) {
  const Slot& slot = slots_.at(variable);
  // Every stream shares the initial value.
  if (!slot.written && slot.current.value.bytes() == slot.variable.initial.bytes())
    Write(variable, slot.variable.initial);
  return Read(variable);
}

void State::Commit() {
  log_.Clear();
  for (auto& [variable, changes] : tables_) changes.Commit();
  for (Slot& slot : slots_) {
    if (std::exchange(slot.written, false)) std::swap(slot.current, slot.pending);
  }
}

void State::Rollback() {
  log_.Undo();
  for (auto& [variable, changes] : tables_) changes.Rollback();
  for (Slot& slot : slots_) slot.written = false;
}

void State::Reset() {
  tables_.clear();
  for (Slot& slot : slots_) slot.current.value = slot.variable.initial;
}

void State::ResetTransient() {
  for (Slot& slot : slots_) {
    if (slot.variable.transient) slot.current.value = slot.variable.initial;
  }
}

}  // namespace vivace
