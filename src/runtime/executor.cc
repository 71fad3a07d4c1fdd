#include "runtime/executor.h"

#include <algorithm>

#include "eval/interpreter.h"
#include "vivace/watch.h"

namespace vivace {

using Place = Plan::Place;

// Steps on so little memory are over too soon for a Watch to be worth checking between them.
constexpr size_t kBriefBytes = 64 << 10;

Executor::Executor(const Program& program, Workspace& workspace)
    : program_(program),
      plan_(program.plan),
      workspace_(workspace),
      buffers_(plan_.buffer_count),
      results_(plan_.outputs.size()),
      changed_(plan_.places.size()),
      slots_(plan_.slot_count) {}

bool Executor::RecallAnother(std::span<const TensorView> inputs) {
  for (Binding& binding : bindings_) {
    if (&binding != current_ && Matches(binding, inputs)) {
      current_ = &binding;
      return true;
    }
  }
  return false;
}

bool Executor::UpdatesInPlace(size_t input, const TensorView& value) const {
  const int buffer = input < plan_.carrying_buffers.size() ? plan_.carrying_buffers[input] : -1;
  return buffer >= 0 && buffers_[buffer].data() == value.bytes();
}

void Executor::Bind(std::span<const TensorView> inputs) {
  Binding& binding = bindings_[next_replaced_++ % bindings_.size()];
  // Only what differs from the binding that this replaces is worked out again.
  const bool fresh = !std::exchange(binding.valid, false);
  if (fresh) {
    binding.values.assign(program_.values.begin(), program_.values.end());
    binding.numbers.Reserve(plan_.bound_bytes);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    changed_[i] = binding.values[i].shape() != inputs[i].shape();
    if (changed_[i]) binding.values[i] = inputs[i];
  }
  const auto has_changed = [&](int place) { return place >= 0 && changed_[place] != 0; };
  for (const Plan::Step& step : plan_.steps) {
    if (step.kind == Place::kLate) continue;
    if (fresh || std::any_of(step.inputs.begin(), step.inputs.end(), has_changed)) {
      BindStep(step, binding);
    } else {
      for (const int output : step.outputs) changed_[output] = 0;
    }
  }
  LayOut(binding);
  binding.valid = true;
  current_ = &binding;
}

void Executor::BindStep(const Plan::Step& step, Binding& binding) try {
  const Op& op = *step.node->op;
  Frame frame = FrameOf(step, binding);
  const bool single = step.outputs.size() == 1 && step.kind == Place::kPlanned;
  const Shape before = single ? frame.output().shape() : Shape();
  frame.InferShapes(op);
  for (const int output : step.outputs)
    changed_[output] = !single || frame.output().shape() != before;
  if (step.kind != Place::kBound) return;
  for (const int output : step.outputs) {
    binding.values[output].set_data(op.traits().is_view
                                        ? frame.input(0).bytes()
                                        : binding.numbers.data() + plan_.places[output].where);
  }
  op.Evaluate(frame);
} catch (const Error&) {
  RethrowAt(*step.node);
}

void Executor::LayOut(Binding& binding) {
  std::fill(slots_.begin(), slots_.end(), 0);
  const int count = static_cast<int>(plan_.places.size());
  for (int i = plan_.input_count; i < count; ++i) {
    const Place& place = plan_.places[i];
    if (place.kind != Place::kPlanned || place.root != i) continue;
    slots_[place.where] = std::max(slots_[place.where], binding.values[i].byte_size());
  }
  binding.arena_bytes = 0;
  for (size_t& slot : slots_) {
    slot = std::exchange(binding.arena_bytes, binding.arena_bytes + RoundUp(slot, kAlignment));
  }
  binding.need = binding.arena_bytes;
  for (int i = 0; i < plan_.input_count; ++i) binding.need += binding.values[i].byte_size();
  binding.brief = binding.arena_bytes <= kBriefBytes;
  if (kExactMemory) return AllocateSeparately(binding);
  if (binding.arena_bytes > arena_.size()) {
    for (Binding& other : bindings_) other.valid = false;  // The arena is about to move.
  }
  std::byte* arena = Reserve(arena_, binding.arena_bytes);
  for (int i = plan_.input_count; i < count; ++i) {
    const Place& place = plan_.places[i];
    if (place.kind != Place::kPlanned) continue;
    binding.values[i].set_data(place.root == i ? arena + slots_[place.where]
                                               : binding.values[place.root].bytes());
  }
}

void Executor::AllocateSeparately(Binding& binding) {
  binding.separate.resize(plan_.places.size());
  for (int i = plan_.input_count; i < std::ssize(plan_.places); ++i) {
    const Place& place = plan_.places[i];
    if (place.kind != Place::kPlanned) continue;
    TensorView& value = binding.values[i];
    value.set_data(place.root == i ? binding.separate[i].Reserve(value.byte_size())
                                   : binding.values[place.root].bytes());
  }
}

std::span<const TensorView> Executor::RunBound(std::span<const TensorView> inputs) {
  usage_.need = current_->need;
  std::vector<TensorView>& values = current_->values;
  for (size_t i = 0; i < inputs.size(); ++i) values[i].set_data(inputs[i].bytes());
  for (const int view : plan_.input_views)
    values[view].set_data(inputs[plan_.places[view].root].bytes());
  try {
    for (const int index : plan_.running) {
      running_step_ = index;
      const Plan::Step& step = plan_.steps[index];
      Frame frame = FrameOf(step, *current_);
      if (!current_->brief) Watch::Check();
      if (step.kind == Place::kLate) BindLate(step, frame);
      if (const Kernel* kernel = program_.steps[index].kernel.get()) kernel->Run(frame);
    }
  } catch (const Error&) {
    RethrowAt(*plan_.steps[running_step_].node);
  }
  for (size_t i = 0; i < results_.size(); ++i) results_[i] = values[plan_.outputs[i]];
  return results_;
}

void Executor::BindLate(const Plan::Step& step, Frame& frame) {
  const Op& op = *step.node->op;
  frame.InferShapes(op);
  if (op.traits().sized_by_data) return;
  for (const int place : step.outputs) {
    TensorView& output = current_->values[place];
    const bool shares = op.traits().is_view || (step.in_place && Fits(output, frame.input(0)));
    output.set_data(shares ? frame.input(0).bytes() : Allocate(place, output.byte_size()));
  }
}

// A loop keeps what it carries in buffers with headroom. A list that grows into that is copied only
// when it runs out, and so takes time in proportion to its length.
bool Executor::Fits(const TensorView& output, const TensorView& input) const {
  if (output.size() == input.size()) return true;
  if (caller_ == nullptr || input.size() == 0 || output.size() < input.size()) return false;
  return std::ranges::any_of(caller_->buffers_, [&](const Buffer& buffer) {
    return buffer.data() == input.bytes() && output.byte_size() <= buffer.size();
  });
}

std::byte* Executor::Reserve(Buffer& buffer, size_t size) {
  const size_t before = buffer.size();
  std::byte* data = buffer.Reserve(size);
  call_usage_->held += buffer.size() - before;
  call_usage_->need = std::max(call_usage_->need, size);
  return data;
}

std::byte* Executor::Allocate(int value, size_t size) {
  if (size > kBriefBytes) Watch::Check();
  return Reserve(buffers_[plan_.places[value].where], size);
}

Callable& Executor::subgraph(int index) {
  const std::vector<Program>& programs = program_.steps[running_step_].subprograms;
  subexecutors_.resize(plan_.steps.size());
  subexecutors_[running_step_].resize(programs.size());
  std::unique_ptr<Executor>& executor = subexecutors_[running_step_][index];
  if (!executor) executor = std::make_unique<Executor>(programs[index], workspace_);
  executor->caller_ = this;
  executor->call_usage_ = call_usage_;
  executor->arguments_.resize(executor->plan_.input_count);
  return *executor;
}

std::span<const TensorView> Executor::Run() {
  if (!Recall(arguments_)) Bind(arguments_);
  call_usage_->need = std::max(call_usage_->need, current_->need);
  return RunBound(arguments_);
}

}  // namespace vivace
