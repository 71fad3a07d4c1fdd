#include "runtime/stream.h"

#include <tuple>

#include "base/fork.h"
#include "eval/interpreter.h"
#include "runtime/inputs.h"

namespace vivace {

Stream::Stream(const Engine& engine, Use use)
    : engine_(engine),
      use_(use),
      has_state_(!engine.module().variables.empty()),
      workspace_{.state = State(engine.module().variables), .threads = engine.threads()},
      executors_(engine.module().functions.size()) {}

// What is committed changes only within a NoFork, so that Salvage finds it whole.
void Stream::ResetStates() {
  const NoFork no_fork;
  state().Reset();
}

std::span<const TensorView> Stream::Run(int signature, std::span<const TensorView> inputs) try {
  if (high_water_.has_surplus()) return RunInNewMemory(signature, inputs);
  // A session's inputs may be its last results, so only a lent stream can drop all and try again.
  const bool has_leftovers = use_ == kLent && high_water_.holds_any();
  try {
    return RunOnce(signature, inputs);
  } catch (const MemoryLimitError&) {
    if (!has_leftovers) throw;
  }
  ReleaseMemory();
  return RunOnce(signature, inputs);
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

std::span<const TensorView> Stream::RunInNewMemory(int signature,
                                                   std::span<const TensorView> inputs) {
  // Whatever holds the last results goes only after the call, whose inputs they may be.
  const std::tuple old(std::exchange(executors_, decltype(executors_)(executors_.size())),
                       std::exchange(aside_, {}), std::exchange(spare_aside_, {}),
                       std::exchange(conversions_, {}), std::exchange(reference_results_, {}));
  ReleaseMemory();
  return RunOnce(signature, inputs);
}

std::span<const TensorView> Stream::RunOnce(int signature, std::span<const TensorView> inputs) {
  if (!last_results_.empty()) inputs = SetLastResultsAside(signature, inputs);
  Executor* executor = Prepare(signature, inputs);
  const Function& function = engine_.module().functions[signature];
  std::span<const TensorView> results;
  try {
    const Engine::Entry& entry = engine_.entry(signature);
    if (entry.has_ragged_inputs) CheckRowSplits(function.signature, inputs);
    if (entry.is_random) engine_.random_source().StartCall(workspace_.randomness);
    workspace_.text.Clear();
    if (has_state_) {
      state().Rollback();  // What a failed call left.
      if (use_ == kLent) {
        const NoFork no_fork;
        state().ResetTransient();
      }
    }
    const CallScope scope(sharing_);
    results = executor ? executor->RunBound(inputs) : RunReference(*function.graph, inputs);
  } catch (...) {
    NoteUsage(executor, inputs);
    throw;
  }
  NoteUsage(executor, inputs);
  if (has_state_) {
    const NoFork no_fork;
    state().Commit();
  }
  if (use_ == kOwned) last_results_ = results;
  return results;
}

// The call would write over an input that is a result of the last one, so that is copied first. A
// cache that the model updates and gives back needs no copy.
std::span<const TensorView> Stream::SetLastResultsAside(int signature,
                                                        std::span<const TensorView> inputs) {
  const std::span<const TensorView> results = std::exchange(last_results_, {});
  const auto is_result = [&](const TensorView& input) {
    return std::ranges::any_of(results, [&](const TensorView& result) {
      const auto offset =
          reinterpret_cast<uintptr_t>(input.bytes()) - reinterpret_cast<uintptr_t>(result.bytes());
      return offset < result.byte_size();
    });
  };
  if (std::ranges::none_of(inputs, is_result)) return inputs;
  const bool lasts = signature >= 0 && signature < std::ssize(executors_) &&
                     engine_.snapshot_number() == snapshot_number_;
  const Executor* executor = lasts ? executors_[signature].get() : nullptr;
  // The results may be views of the last copies, and `inputs` may be the results' own list.
  std::swap(aside_, spare_aside_);
  aside_.resize(inputs.size());
  passed_.assign(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorView& input = inputs[i];
    if (!is_result(input) || (executor != nullptr && executor->UpdatesInPlace(i, input))) continue;
    passed_[i] = aside_[i].Set(input);
  }
  return passed_;
}

void Stream::NoteUsage(const Executor* executor, std::span<const TensorView> inputs) {
  Usage usage;
  if (executor != nullptr) {
    usage = executor->usage();
  } else {
    for (const TensorView& input : inputs) usage.need += input.byte_size();
    for (const Tensor& result : reference_results_) usage.need += result.byte_size();
  }
  for (const TensorView& input : inputs) {  // The text pool grows with the text that it is given.
    if (input.dtype() != DType::kString) continue;
    for (const std::string_view text : input.values<std::string_view>()) usage.need += text.size();
  }
  usage.held += workspace_.scratch.size();
  high_water_.Note(usage);
}

size_t Stream::ArenaBytes(std::span<const TensorView> inputs) try {
  const Executor* executor = Prepare(0, inputs);
  return executor ? executor->arena_bytes() : 0;
} catch (const Error&) {
  RethrowWithContext(engine_.name());
}

void Stream::ReleaseMemory() noexcept {
  last_results_ = {};
  for (std::unique_ptr<Executor>& executor : executors_) executor.reset();
  workspace_.scratch = Buffer();
  workspace_.text = TextPool();
  conversions_.clear();
  aside_.clear();
  spare_aside_.clear();
  reference_results_.clear();
  high_water_.Clear();
  if (pinned_) return;
  snapshot_.reset();  // Its weights may have been replaced.
  snapshot_number_ = 0;
}

std::unique_ptr<Stream> Stream::Salvage() {
  auto fresh = std::make_unique<Stream>(engine_, use_);
  state().Rollback();
  for (int i = 0; i < std::ssize(engine_.module().variables); ++i)
    fresh->state().Write(i, state().Read(i));
  fresh->state().Commit();
  return fresh;
}

void Stream::FollowWeights() {
  const uint64_t number = engine_.snapshot_number();
  if (number == snapshot_number_ || pinned_) return;
  last_results_ = {};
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
