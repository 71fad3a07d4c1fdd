#include "lite/interpreter.h"

#include <algorithm>
#include <set>

#include "import/tflite/constant.h"
#include "import/tflite/coverage.h"

namespace vivace::lite {
namespace {

using tflite::Entry;

// `declared`, opened along the axes on which `shape` differs from it.
Shape Loosened(Shape declared, const Shape& shape) {
  if (declared.size() != shape.size()) return shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (declared[axis] != shape[axis]) declared[axis] = kAnySize;
  }
  return declared;
}

[[noreturn]] void ThrowFailure(const tflite::File& file, int subgraph, std::exception_ptr failure) {
  const std::vector<const tflite::Operator*> missing = tflite::MissingOps(file, subgraph);
  const auto custom = std::ranges::find(missing, true, &tflite::Operator::custom);
  try {
    std::rethrow_exception(std::move(failure));
  } catch (const UnsupportedError& error) {
    if (custom == missing.end()) throw;
    // Programs look for TensorFlow Lite's words.
    throw UnresolvedOp(fmt::format("Encountered unresolved custom op: {}.\nIn all, {}",
                                   (*custom)->name, error.what()));
  }
}

// Resource variables outlive a change of shapes.
void CarryOver(Stream& from, Stream& to) {
  const std::vector<Variable>& before = from.engine().module().variables;
  const std::vector<Variable>& after = to.engine().module().variables;
  from.state().Rollback();
  for (int i = 0; i < std::ssize(after); ++i) {
    const auto old = std::ranges::find(before, after[i].name, &Variable::name);
    if (old == before.end()) continue;
    const TensorView& value = from.state().Read(static_cast<int>(old - before.begin()));
    if (!after[i].resizable && value.shape() != after[i].initial.shape()) {
      Fail<InputError>("{} has shape {}, which does not fit the new inputs", after[i].name,
                       value.shape());
    }
    to.state().Write(i, value);
  }
  to.state().Commit();
}

}  // namespace

Interpreter::Interpreter(std::shared_ptr<const tflite::File> file, const Options& options)
    : file_(std::move(file)), options_(options) {
  for (const tflite::Subgraph& subgraph : file_->subgraphs()) {
    const std::set<int> inputs(subgraph.inputs.begin(), subgraph.inputs.end());
    std::deque<Slot>& slots = slots_.emplace_back();
    for (int i = 0; i < std::ssize(subgraph.tensors); ++i) {
      slots.emplace_back(subgraph.tensors[i], inputs.contains(i));
    }
  }
  calls_[0] = Describe(0);
  for (const tflite::SignatureDef& signature : file_->signatures()) {
    calls_[signature.subgraph] = Describe(signature.subgraph);
  }
  for (int function = 0; auto& [subgraph, call] : calls_) call.function = function++;
}

Interpreter::Call Interpreter::Describe(int index) {
  const tflite::Subgraph& subgraph = file_->subgraph(index);
  Call call = {.entry = {.subgraph = index}};
  std::set<int> listed;
  const auto list = [&](int tensor, std::vector<Entry::Port>& ports) {
    if (slots_[index][tensor].is_constant() || !listed.insert(tensor).second) return;
    ports.push_back({slots_[index][tensor].name, tensor});
  };
  for (int i = 0; i < std::ssize(subgraph.tensors); ++i) {
    if (subgraph.tensors[i].is_variable) call.variables.push_back(i);
  }
  for (const int tensor : subgraph.inputs) list(tensor, call.entry.inputs);
  for (const int tensor : call.variables) list(tensor, call.entry.inputs);
  for (const int tensor : subgraph.outputs) list(tensor, call.entry.outputs);
  for (const tflite::Operator& op : subgraph.operators) {
    for (const int tensor : op.outputs) {
      if (options_.preserve_all_tensors && subgraph.tensors[tensor].dtype) {
        list(tensor, call.entry.outputs);
      }
    }
  }
  // Last, because another result may be a view of a variable's old value.
  for (const int tensor : call.variables) call.entry.outputs.push_back({"", tensor});
  return call;
}

Slot* Interpreter::Find(int subgraph, int tensor) {
  const bool exists = static_cast<size_t>(subgraph) < slots_.size() &&
                      static_cast<size_t>(tensor) < slots_[subgraph].size();
  return exists ? &slots_[subgraph][tensor] : nullptr;
}

Interpreter::Call& Interpreter::CallOf(int subgraph) {
  const auto found = calls_.find(subgraph);
  if (found == calls_.end()) Fail<InputError>("no signature calls subgraph {}", subgraph);
  return found->second;
}

void Interpreter::Resize(int subgraph, int tensor, const Shape& shape, bool strict) {
  Call& call = CallOf(subgraph);
  Slot* slot = Find(subgraph, tensor);
  if (slot == nullptr) Fail<InputError>("there is no tensor {}", tensor);
  if (slot->is_constant()) Fail<InputError>("Attempting to resize a fixed-size tensor.");
  if (const Shape& open = slot->info().signature;
      strict && (open.size() != shape.size() || Loosened(open, shape) != open)) {
    Fail<InputError>(
        "Attempting to resize tensor {} from {} to {}. ResizeInputTensorStrict only allows "
        "mutating "
        "unknown dimensions identified by -1.",
        tensor, open, shape);
  }
  if (shape == slot->shape()) return;
  slot->SetShape(shape);
  call.allocated = false;
}

void Interpreter::UseMemory(int tensor, const TfLiteCustomAllocation& memory) {
  Slot* slot = Find(0, tensor);
  if (slot == nullptr) Fail<InputError>("there is no tensor {}", tensor);
  const bool allocated = slot->has_value();
  slot->UseMemory(memory);
  if (!allocated) return;
  if (memory.bytes >= slot->bytes) return slot->Allocate();
  CallOf(0).allocated = false;
}

std::vector<Entry> Interpreter::CurrentEntries() {
  std::vector<Entry> entries;
  for (const auto& [subgraph, call] : calls_) {
    for (Entry::Port& port : entries.emplace_back(call.entry).inputs) {
      port.shape = slots_[subgraph][port.tensor].shape();
    }
  }
  return entries;
}

void Interpreter::Allocate(int subgraph) {
  Call& call = CallOf(subgraph);
  if (call.allocated) return;
  const std::vector<Entry> entries = CurrentEntries();
  tflite::Translation exact = tflite::Translate(*file_, entries);
  const tflite::Translation::Outcome outcome = std::move(exact.outcomes[call.function]);
  if (outcome.failure) ThrowFailure(*file_, subgraph, outcome.failure);
  Prepare(subgraph, entries, std::move(exact));

  std::deque<Slot>& slots = slots_[subgraph];
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::optional<Shape>& shape = outcome.shapes[i];
    if (shape && !slots[i].is_constant()) slots[i].SetShape(*shape);
  }
  for (const Entry::Port& port : call.entry.inputs) slots[port.tensor].Allocate();
  for (const Entry::Port& port : call.entry.outputs) {
    if (outcome.shapes[port.tensor]) slots[port.tensor].Allocate();
  }
  ResetVariables(subgraph);
  call.allocated = true;
}

// The first engine is for just the first shapes. An axis that is then resized is left open, so that
// a caller whose shapes keep changing does not have the weights packed each time.
void Interpreter::Prepare(int subgraph, const std::vector<Entry>& entries,
                          tflite::Translation exact) {
  if (!engine_) return Install(entries, std::move(exact.module));
  std::vector<Entry> open = entries;
  bool fits = true;
  for (const auto& [index, call] : calls_) {
    for (size_t i = 0; i < call.entry.inputs.size(); ++i) {
      Shape& shape = open[call.function].inputs[i].shape;
      shape = Loosened(call.entry.inputs[i].shape, shape);
      fits &= shape == call.entry.inputs[i].shape;
    }
  }
  if (fits && engine_->module().functions[CallOf(subgraph).function].graph) return;
  tflite::Translation general = tflite::Translate(*file_, open);
  const auto failed = [](const auto& outcome) { return outcome.failure != nullptr; };
  if (std::ranges::any_of(general.outcomes, failed))
    return Install(entries, std::move(exact.module));
  Install(open, std::move(general.module));
}

void Interpreter::Install(const std::vector<Entry>& entries, Module module) {
  auto engine = std::make_unique<Engine>(
      std::move(module), "",
      LoadOptions{.threads = options_.threads, .optimize = options_.optimize});
  auto stream = std::make_unique<Stream>(*engine, Stream::kOwned);
  if (stream_) CarryOver(*stream_, *stream);
  stream_ = std::move(stream);
  engine_ = std::move(engine);
  for (auto& [subgraph, call] : calls_) call.entry = entries[call.function];
}

void Interpreter::Invoke(int subgraph) {
  const Call& call = CallOf(subgraph);
  if (!call.allocated) Fail<InputError>("Invoke called on model that is not ready.");
  std::deque<Slot>& slots = slots_[subgraph];
  arguments_.clear();
  for (const Entry::Port& port : call.entry.inputs) arguments_.push_back(slots[port.tensor].View());
  const std::span<const TensorView> results = stream_->Run(call.function, arguments_);
  for (size_t i = 0; i < results.size(); ++i)
    slots[call.entry.outputs[i].tensor].Assign(results[i]);
}

void Interpreter::ResetVariables(int subgraph) {
  for (const int tensor : CallOf(subgraph).variables) {
    Slot& slot = slots_[subgraph][tensor];
    tflite::TensorInfo resized = slot.info();
    resized.shape = slot.shape();
    if (slot.has_value()) slot.Assign(tflite::InitialState(resized));
  }
}

void Interpreter::ResetVariableTensors() {
  ResetVariables(0);
  if (stream_) stream_->state().ResetTransient();
}

void Interpreter::SetThreads(int threads) {
  if (std::exchange(options_.threads, threads) == threads || !engine_) return;
  std::vector<Entry> entries;
  for (const auto& [subgraph, call] : calls_) entries.push_back(call.entry);
  Install(entries, tflite::Translate(*file_, entries).module);
}

}  // namespace vivace::lite
