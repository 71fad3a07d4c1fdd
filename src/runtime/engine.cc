#include "runtime/engine.h"

#include <algorithm>

#include "base/convert.h"
#include "base/cpu_quota.h"
#include "base/fork.h"
#include "graph/verifier.h"
#include "ops/random/random.h"
#include "passes/optimize.h"
#include "passes/rewrite.h"
#include "passes/rows.h"
#include "passes/unseen_state.h"

namespace vivace {
namespace {

Engine::Entry Prepare(Function& function, bool optimize) {
  Engine::Entry entry;
  if (!function.graph) return entry;
  Graph& graph = *function.graph;
  const Signature& signature = function.signature;
  if (graph.input_nodes.size() != TensorCount(signature.inputs) ||
      graph.outputs.size() != TensorCount(signature.outputs)) {
    Fail<Error>("signature {} does not match its graph", Quote(signature.name));
  }
  auto input = graph.input_nodes.begin();
  for (const TensorSpec& spec : signature.inputs) {
    for (int i = 0; i <= spec.ragged_rank; ++i) (*input++)->origin = spec.name;  // For errors.
    entry.has_ragged_inputs |= spec.ragged_rank > 0;
  }
  Prune(graph);
  Verify(graph);
  if (optimize) {
    Optimize(graph);
    entry.plan.emplace(graph);
  }
  entry.rows_independent = RowsAreIndependent(graph);
  entry.is_random = IsRandom(graph);
  return entry;
}

int ThreadCount(int asked) {
  if (asked < 0) Fail<InputError>("threads is {}, but must be positive", asked);
  // Scratch memory is set aside for each thread, so there is no use in counting past the CPUs.
  return std::min(asked > 0 ? asked : DefaultThreadCount(), UsableCpus());
}

}  // namespace

Engine::Snapshot::Snapshot(const Engine& engine, Source source)
    : engine_(engine),
      packings_(std::move(source), engine.threads()),
      programs_(engine.entries_.size()) {
  if (engine.entries_[0].plan) program(0);
  packings_.Freeze();
}

const Program& Engine::Snapshot::program(int signature) const {
  auto& [lock, program] = programs_[signature];
  lock.Lock();
  try {
    if (!program)
      program = std::make_unique<Program>(engine_.entry(signature).plan.value(), packings_);
  } catch (...) {
    lock.Unlock();
    throw;
  }
  lock.Unlock();
  return *program;
}

std::shared_ptr<Engine> Engine::Load(const std::string& name, const LoadOptions& options,
                                     FunctionRef<Module()> import) {
  LoadOptions settled = options;
  settled.threads = ThreadCount(options.threads);
  if (PrecisionNamed(options.precision) != Precision::kFloat32 && !options.optimize) {
    Fail<InputError>("the reference loops of optimize=False cannot run at precision {}",
                     options.precision);
  }
  try {
    try {
      return std::make_shared<Engine>(import(), name, settled);
    } catch (const InputError& error) {
      throw FormatError(error.what());  // With no call made yet, the file is at fault.
    }
  } catch (const Error&) {
    RethrowWithContext(name);
  }
}

Engine::Engine(Module module, std::string name, const LoadOptions& options)
    : module_(std::move(module)),
      name_(std::move(name)),
      threads_(ThreadCount(options.threads)),
      random_source_(options.seed),
      streams_(*this) {
  if (module_.functions.empty()) Fail<FormatError>("it has no signature to call");
  if (!options.precision.empty()) {
    module_.source.precision = options.precision == "float32" ? "" : options.precision;
  }
  DropUnseenState(module_);
  for (Function& function : module_.functions) {
    signatures_.push_back(function.signature);
    entries_.push_back(Prepare(function, options.optimize));
  }
  Publish(std::move(module_.source));
}

int Engine::FindSignature(std::string_view name) const {
  std::string names;
  for (size_t i = 0; i < signatures_.size(); ++i) {
    if (signatures_[i].name == name) return static_cast<int>(i);
    names += (i > 0 ? ", " : "") + Quote(signatures_[i].name);
  }
  Fail<InputError>("{} has no signature {}. It has {}.", name_.empty() ? "the model" : name_,
                   Quote(name), names);
}

std::shared_ptr<const Engine::Snapshot> Engine::snapshot() const {
  const NoFork no_fork;
  const std::lock_guard lock(snapshot_mutex_);
  return snapshot_;
}

void Engine::Publish(Source source) {
  auto snapshot = std::make_shared<const Snapshot>(*this, std::move(source));
  const NoFork no_fork;
  const std::lock_guard lock(snapshot_mutex_);
  snapshot_.swap(snapshot);
  ++snapshot_number_;
}

std::vector<Tensor> Engine::GetWeights() const {
  const std::shared_ptr<const Snapshot> current = snapshot();
  std::vector<Tensor> weights;
  weights.reserve(module_.weights.size());
  for (const int part : module_.weights) weights.push_back(current->source().parts[part].Read());
  return weights;
}

void Engine::SetWeights(std::span<const TensorView> weights) try {
  if (weights.size() != module_.weights.size()) {
    Fail<InputError>("{} weights were given, but the model has {}", weights.size(),
                     module_.weights.size());
  }
  Source source = snapshot()->source();
  size_t bytes = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    Source::Part& part = source.parts[module_.weights[i]];
    const bool is_text = weights[i].dtype() == DType::kString;
    if (weights[i].shape() != part.value.shape() ||
        is_text != (part.value.dtype() == DType::kString)) {
      Fail<InputError>("weight {} is {} of shape {}, but {} is {} of shape {}", i,
                       weights[i].dtype(), weights[i].shape(), Quote(part.name), part.value.dtype(),
                       part.value.shape());
    }
    const bool alike = weights[i].dtype() == part.value.dtype();
    part.value =
        alike ? Tensor::CopyOf(weights[i]) : Converted({weights[i], nullptr}, part.value.dtype());
    part.unpack = nullptr;
    bytes += part.value.byte_size();
  }
  Publish(std::move(source));
  // An idle stream would keep the old weights alive until its next call.
  if (bytes >= HighWater::kMuch) streams_.Release([](StreamPool::Idle) { return true; });
} catch (const Error&) {
  RethrowWithContext(name_);
}

}  // namespace vivace
