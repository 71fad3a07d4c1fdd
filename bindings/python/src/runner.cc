#include "runner.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <tuple>

#include "arrays.h"
#include "base/fork.h"
#include "runtime/inputs.h"
#include "runtime/predict.h"
#include "vivace/watch.h"

namespace vivace::python {
namespace {

using Clock = std::chrono::steady_clock;

// Releasing the GIL costs 50 ns, or milliseconds if another thread takes it. Python itself holds it
// for far longer than this at a time.
constexpr auto kQuickCall = std::chrono::microseconds(20);
constexpr auto kPollInterval = std::chrono::milliseconds(20);

nb::object ToArray(const TensorView& view) { return CopyToArray(view); }
nb::object ToArray(const Tensor& tensor) { return MoveToArray(tensor); }

// One output of a signature, from its tensors, which start at `first`.
template <typename T>
nb::object ToOutput(const TensorSpec& spec, const T* first) {
  nb::object output = ToArray(*first);
  for (int level = spec.ragged_rank; level > 0; --level) {
    output = nb::module_::import_("vivace").attr("Ragged")(output, ToArray(first[level]));
  }
  return output;
}

nb::object Nest(const Nesting& nesting, const std::vector<nb::object>& outputs) {
  if (nesting.kind == Nesting::kLeaf) return outputs.at(nesting.output);
  if (nesting.kind == Nesting::kDict) {
    nb::dict dict;
    for (size_t i = 0; i < nesting.keys.size(); ++i)
      dict[ToStr(nesting.keys[i])] = Nest(nesting.children[i], outputs);
    return dict;
  }
  nb::list list;
  for (const Nesting& child : nesting.children) list.append(Nest(child, outputs));
  return nesting.kind == Nesting::kTuple ? nb::object(nb::tuple(list)) : nb::object(list);
}

template <typename T>
nb::object ToPrediction(const Signature& signature, const T* tensors) {
  if (signature.outputs.size() == 1 && signature.nesting.kind == Nesting::kLeaf) {
    return ToOutput(signature.outputs[0], tensors);
  }
  std::vector<nb::object> outputs;
  for (const TensorSpec& spec : signature.outputs) {
    outputs.push_back(ToOutput(spec, tensors));
    tensors += 1 + spec.ragged_rank;
  }
  return Nest(signature.nesting, outputs);
}

// Stops a call for Ctrl-C or another signal's handler, and as the caller asks. It is made with the
// GIL held, and takes it now and then.
class PythonWatch {
 public:
  explicit PythonWatch(const Stop& stop)
      : cancel_(stop.cancel), watch_(TimeoutOf(stop), [this] { return Poll(); }) {
    if (IsCancelled()) Fail<CancelledError>("it was cancelled");
  }

 private:
  static Watch::Seconds TimeoutOf(const Stop& stop) {
    if (!stop.timeout.is_valid()) return Watch::kNoTimeout;
    const double seconds = PyFloat_AsDouble(stop.timeout.ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return Watch::Seconds(seconds);
  }

  bool IsCancelled() const { return cancel_.is_valid() && nb::bool_(cancel_.attr("is_set")()); }

  bool Poll() {
    if (!next_poll_) next_poll_ = Clock::now() + kPollInterval;
    if (Clock::now() < *next_poll_) return false;
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next_poll_ = Clock::now() + kPollInterval;
    return IsCancelled();
  }

  nb::handle cancel_;
  std::optional<Clock::time_point> next_poll_;
  Watch watch_;
};

std::vector<Tensor> RunInterruptibly(Stream& stream, std::span<const TensorView> inputs,
                                     int64_t piece_rows, const Stop& stop) {
  const PythonWatch watch(stop);
  const nb::gil_scoped_release unlocked;
  return RunInPieces(stream, inputs, piece_rows, nullptr);
}

bool HasSubgraphs(const Graph* graph) {
  return graph != nullptr && std::any_of(graph->nodes.begin(), graph->nodes.end(),
                                         [](const auto& node) { return !node->subgraphs.empty(); });
}

}  // namespace

// The tensors of one call. It keeps their arrays alive, whatever other threads do to the container.
class Runner::Arguments {
 public:
  Arguments(const Runner& runner, nb::handle self, nb::handle given, int signature,
            bool predicting) {
    const Signature& described = runner.engine_->signatures()[signature];
    if (described.inputs.size() == 1 && described.inputs[0].ragged_rank == 0 &&
        ViewOfArray(given.ptr(), single_)) {
      views_ = {&single_, 1};
      return;
    }
    const bool lacks_names = runner.engine_->module().functions[signature].needs_input_names &&
                             !PyDict_CheckExact(given.ptr());
    if (lacks_names ||
        !TakePlain(given, described, runner.entries_[signature].input_names, predicting)) {
      TakeArranged(self.attr("_arrange")(given, signature, predicting), described);
    }
    views_ = several_;
  }

  std::span<TensorView> views() const { return views_; }

 private:
  // A list, tuple or dict of plain arrays, one for each input. In a list, a ragged input is its
  // values and then its row splits.
  bool TakePlain(nb::handle given, const Signature& signature, const std::vector<nb::object>& names,
                 bool predicting) {
    PyObject* container = given.ptr();
    const size_t count = TensorCount(signature.inputs);
    const bool by_name = PyDict_CheckExact(container) && count == names.size();
    // To predict, a list of one array may also be a batch of one row.
    const bool by_place = (PyList_CheckExact(container) || PyTuple_CheckExact(container)) &&
                          !(predicting && names.size() == 1);
    if ((!by_name && !by_place) || nb::len(given) != count) return false;
    several_.resize(count);
    arrays_.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      PyObject* item = by_name ? PyDict_GetItem(container, names[i].ptr())
                               : PySequence_Fast_GET_ITEM(container, i);
      if (item == nullptr) return false;
      arrays_.push_back(nb::borrow(item));
      if (ViewOfArray(item, several_[i])) continue;
      if (count != names.size() || signature.inputs[i].dtype != DType::kString) return false;
      std::optional<Tensor> texts = TensorOfTexts(item);
      if (!texts) return false;
      several_[i] = strings_.emplace_back(*std::move(texts));
    }
    return count == names.size() || SplitsAreIntegers(signature);
  }

  bool SplitsAreIntegers(const Signature& signature) const {
    size_t next = 0;
    for (const TensorSpec& spec : signature.inputs) {
      for (int level = 0; level <= spec.ragged_rank; ++level, ++next) {
        if (level > 0 && !IsInteger(several_[next].dtype())) return false;
      }
    }
    return true;
  }

  void TakeArranged(const nb::object& arrays, const Signature& signature) {
    several_.clear();
    for (const nb::handle array : arrays) {
      arrays_.push_back(nb::borrow(array));
      if (ViewOfArray(array.ptr(), several_.emplace_back())) continue;
      const std::string what = "input " + Quote(SpecOfTensor(signature, several_.size() - 1).name);
      several_.back() = strings_.emplace_back(TensorOfArray(array, what));
    }
  }

  std::span<TensorView> views_;
  TensorView single_;
  std::vector<TensorView> several_;
  std::vector<nb::object> arrays_;
  std::vector<Tensor> strings_;
};

// The use of a stream for one call.
class Runner::Turn {
 public:
  Turn(Runner& runner, const Stop& stop) : runner_(runner) {
    StreamPool& pool = runner.engine_->streams();
    if (runner.own_stream_) {
      ClaimOwnStream();
    } else if (pool.takes_turns()) {
      AwaitTurn(pool, stop);
    } else {
      loan_.emplace(pool);
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { runner_.user_ = 0; }

  Stream& stream() const { return loan_ ? **loan_ : *runner_.own_stream_; }

 private:
  void ClaimOwnStream() {
    if (runner_.user_ != 0) {
      if (!LostInFork(runner_.user_))
        Fail<Error>("this session is in the middle of another call. Give each thread its own.");
      std::unique_ptr<Stream> fresh = runner_.own_stream_->Salvage();
      std::ignore = std::exchange(runner_.own_stream_, std::move(fresh)).release();
    }
    runner_.user_ = ThreadNumber();
  }

  void AwaitTurn(StreamPool& pool, const Stop& stop) {
    watch_.emplace(stop);
    {
      const nb::gil_scoped_release unlocked;  // The thread whose turn it is may need the GIL.
      loan_.emplace(pool);
    }
    if (!stop.timeout.is_valid()) watch_.reset();  // A timeout covers the wait and the call.
  }

  Runner& runner_;
  std::optional<PythonWatch> watch_;
  std::optional<StreamPool::Loan> loan_;
};

Runner::Runner(std::shared_ptr<Engine> engine, bool own_stream) : engine_(std::move(engine)) {
  if (own_stream) own_stream_ = std::make_unique<Stream>(*engine_, Stream::kOwned);
  for (const Signature& signature : engine_->signatures()) {
    const Graph* graph = engine_->module().functions[entries_.size()].graph.get();
    Entry& entry = entries_.emplace_back();
    entry.loops = HasSubgraphs(graph);
    for (const TensorSpec& spec : signature.inputs) entry.input_names.push_back(ToStr(spec.name));
    for (const TensorSpec& spec : signature.outputs) entry.output_names.push_back(ToStr(spec.name));
  }
}

std::span<const TensorView> Runner::RunWhole(Stream& stream, int signature,
                                             std::span<const TensorView> inputs, const Stop& stop) {
  int64_t elements = 0;
  for (const TensorView& input : inputs) {
    elements += input.size();
    if (input.dtype() != DType::kString) continue;
    for (const std::string_view text : input.values<std::string_view>())
      elements += std::ssize(text);
  }
  int64_t& quick_elements = entries_[signature].quick_elements;
  if (elements <= quick_elements && !stop.timeout.is_valid() && !stop.cancel.is_valid()) {
    return stream.Run(signature, inputs);
  }

  const PythonWatch watch(stop);
  std::span<const TensorView> results;
  Clock::duration taken;
  {
    const nb::gil_scoped_release unlocked;
    const auto start = Clock::now();
    results = stream.Run(signature, inputs);
    taken = Clock::now() - start;
  }
  if (taken < kQuickCall && !entries_[signature].loops)
    quick_elements = std::max(quick_elements, elements);
  return results;
}

template <typename T>
nb::object Runner::ToDict(int signature, const T* tensors) const {
  const std::vector<TensorSpec>& specs = engine_->signatures()[signature].outputs;
  nb::dict outputs;
  for (size_t i = 0; i < specs.size(); ++i) {
    outputs[entries_[signature].output_names[i]] = ToOutput(specs[i], tensors);
    tensors += 1 + specs[i].ragged_rank;
  }
  return outputs;
}

nb::object Runner::Predict(nb::handle self, nb::handle x, int64_t batch_size, const Stop& stop,
                           Form form) {
  const Signature& signature = engine_->signatures()[0];
  if (!signature.refusal.empty()) throw UnsupportedError(signature.refusal);
  const Arguments arguments(*this, self, x, 0, true);
  FitRanks(signature, arguments.views());
  const Turn turn(*this, stop);
  const auto finish = [&](const auto& tensors) {
    return form == kByName ? ToDict(0, tensors.data()) : ToPrediction(signature, tensors.data());
  };
  const int64_t piece_rows = PieceRows(turn.stream(), arguments.views(), batch_size);
  if (piece_rows == 0) return finish(RunWhole(turn.stream(), 0, arguments.views(), stop));
  return finish(RunInterruptibly(turn.stream(), arguments.views(), piece_rows, stop));
}

nb::object Runner::Run(nb::handle self, nb::handle inputs, int signature, const Stop& stop) {
  const Signature& described = engine_->signatures()[signature];
  if (!described.refusal.empty()) throw UnsupportedError(described.refusal);
  const Arguments arguments(*this, self, inputs, signature, false);
  const Turn turn(*this, stop);
  return ToDict(signature, RunWhole(turn.stream(), signature, arguments.views(), stop).data());
}

void Runner::ResetStates() { Turn(*this, {}).stream().ResetStates(); }

}  // namespace vivace::python
