#include "runtime/stream.h"

#include "eval/interpreter.h"
#include "runtime/inputs.h"

namespace vivace {

Stream::Stream(const Engine& engine, Use use)
    : engine_(engine),
      use_(use),
      has_state_(!engine.module().variables.empty()),
      workspace_{.state = State(engine.module().variables), .threads = engine.threads()},
      executors_(engine.module().functions.size()) {}

std::span<const TensorView> Stream::Run(int signature, std::span<const TensorView> inputs) try {
  std::span<const TensorView> converted = inputs;
  Executor* executor = Prepare(signature, converted);
  const Function& function = engine_.module().functions[signature];
  if (engine_.entry(signature).has_ragged_inputs) CheckRowSplits(function.signature, converted);
  workspace_.text.Clear();
  if (has_state_) {
    state().Rollback();  // What a failed call left.
    if (use_ == kLent) state().ResetTransient();
  }
  const CallScope scope(sharing_);
  const auto results =
      executor ? executor->RunBound(converted) : RunReference(*function.graph, converted);
  if (has_state_) state().Commit();
  return results;
} catch (const std::bad_alloc&) {
  ReleaseMemory();
  throw;
} catch (const MemoryLimitError&) {
  ReleaseMemory();
  RethrowWithContext(engine_.name());
} catch (const InputError&) {
  RethrowQuotingIds(engine_.module(), signature, inputs, engine_.name());
} catch (const Error&) {
  RethrowWithContext(engine_.name());
}

size_t Stream::ArenaBytes(std::span<const TensorView> inputs) try {
  const Executor* executor = Prepare(0, inputs);
  return executor ? executor->arena_bytes() : 0;
} catch (const Error&) {
  RethrowWithContext(engine_.name());
}

void Stream::ReleaseMemory() {
  for (std::unique_ptr<Executor>& executor : executors_) executor.reset();
  workspace_.scratch = Buffer();
  workspace_.text = TextPool();
  conversions_.clear();
  reference_results_.clear();
}

void Stream::FollowWeights() {
  const uint64_t number = engine_.snapshot_number();
  if (number == snapshot_number_ || pinned_) return;
  for (std::unique_ptr<Executor>& executor : executors_) executor.reset();
  snapshot_ = engine_.snapshot();
  snapshot_number_ = number;
}

Executor* Stream::Prepare(int signature, std::span<const TensorView>& inputs) {
  if (signature < 0 || signature >= std::ssize(executors_)) {
    Fail<InputError>("there is no signature number {}: the model has {}", signature,
                     executors_.size());
  }
  const Function& function = engine_.module().functions[signature];
  if (!function.graph) throw UnsupportedError(function.signature.refusal);
  if (inputs.size() != function.graph->input_nodes.size())
    CheckCount(function.signature, inputs.size());
  inputs = WithDeclaredTypes(function, inputs);

  FollowWeights();
  std::unique_ptr<Executor>& executor = executors_[signature];
  if (executor && executor->Recall(inputs)) return executor.get();
  CheckShapes(function, inputs);
  if (!engine_.entry(signature).plan) return nullptr;
  if (!executor) executor = std::make_unique<Executor>(snapshot_->program(signature), workspace_);
  executor->Bind(inputs);
  return executor.get();
}

std::span<const TensorView> Stream::WithDeclaredTypes(const Function& function,
                                                      std::span<const TensorView> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType dtype = function.graph->input(i).dtype();
    if (inputs[i].dtype() == dtype) continue;
    if (inputs.data() != converted_.data()) {
      converted_.assign(inputs.begin(), inputs.end());
      inputs = converted_;
      if (conversions_.size() < inputs.size()) conversions_.resize(inputs.size());
    }
    const TensorView to(dtype, inputs[i].shape(),
                        conversions_[i].Reserve(inputs[i].size() * SizeOf(dtype)));
    if (to.size() > 0) ConvertInput(SpecOfTensor(function.signature, i), inputs[i], to);
    converted_[i] = to;
  }
  return inputs;
}

std::span<const TensorView> Stream::RunReference(const Graph& graph,
                                                 std::span<const TensorView> inputs) {
  std::vector<Tensor> arguments;
  arguments.reserve(inputs.size());
  for (const TensorView& input : inputs) arguments.emplace_back(input, nullptr);
  reference_results_ = Interpret(graph, arguments, snapshot_->source(), workspace_);
  reference_views_.assign(reference_results_.begin(), reference_results_.end());
  return reference_views_;
}

}  // namespace vivace
