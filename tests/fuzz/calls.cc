// Calls of sound models. The bytes are a serialized source whose format is the number of a model,
// and whose parts are its inputs.

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <stdexcept>

#include "base/fail.h"
#include "fuzz/exercise.h"
#include "fuzz/seeds.h"
#include "fuzz/targets.h"
#include "import/serialized.h"
#include "vivace/inspect.h"

namespace vivace::fuzz {
namespace {

const Seeds& Files() {
  static const Seeds files = [] {
    Seeds all;
    for (const auto seeds : {TensorFlowSeeds, KerasSeeds, TfliteSeeds}) {
      for (std::string& seed : seeds()) all.push_back(std::move(seed));
    }
    return all;
  }();
  return files;
}

std::vector<Tensor> CopiesOf(std::span<const TensorView> views) {
  std::vector<Tensor> copies;
  for (const TensorView& view : views) copies.push_back(Tensor::CopyOf(view));
  return copies;
}

bool Same(const TensorView& a, const TensorView& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.dtype() != DType::kString) {
    return std::equal(a.bytes(), a.bytes() + a.byte_size(), b.bytes());
  }
  return std::ranges::equal(a.values<std::string_view>(), b.values<std::string_view>());
}

// A model with a call that succeeds. Each file gives two: on the kernels, and on the reference
// loops.
struct Subject {
  explicit Subject(size_t number)
      : model(Model::LoadBytes(Files()[number / 2], {.threads = 1, .optimize = number % 2 == 0})) {
    const Blob file = Blob::Borrow(Files()[number / 2]);
    inputs = InputsFor(model.signatures()[0], IsSerialized(file) ? Deserialize(file) : Source(), 3);
    results =
        CopiesOf(model.NewSession().Run(std::vector<TensorView>(inputs.begin(), inputs.end())));
  }

  Model model;
  std::vector<Tensor> inputs;
  std::vector<Tensor> results;
};

Seeds CallSeeds() {
  Seeds seeds;
  for (size_t number = 0; number < 2 * Files().size(); ++number) {
    Attempt([&] {
      Source call = {.format = std::to_string(number)};
      for (const Tensor& input : Subject(number).inputs) {
        call.Add(std::to_string(call.parts.size()), input);
      }
      seeds.push_back(Serialize(call));
    });
  }
  return seeds;
}

const Subject& SubjectOf(const Source& call) {
  static std::map<size_t, Subject> subjects;
  size_t number = 0;
  std::from_chars(call.format.data(), call.format.data() + call.format.size(), number);
  number %= 2 * Files().size();
  constexpr size_t kMostKept = 200;  // They count against max_memory.
  if (subjects.size() == kMostKept) subjects.clear();
  return subjects.try_emplace(number, number).first->second;
}

// Whatever becomes of the call, the session must then answer the sound one as before.
void RunCall(std::string_view bytes) {
  if (!IsSerialized(Blob::Borrow(bytes))) throw FormatError("it is not a call");
  const Source call = Deserialize(Blob::Borrow(bytes));
  const Subject& subject = SubjectOf(call);
  std::vector<TensorView> inputs;
  for (const Source::Part& part : call.parts) inputs.push_back(part.value);

  Session session = subject.model.NewSession();
  const bool succeeded = Attempt([&] { CopiesOf(session.Run(inputs)); });
  Attempt([&] { session.Predict(inputs, {.batch_size = 2}); });
  session.ResetStates();
  inputs.assign(subject.inputs.begin(), subject.inputs.end());
  const bool same = std::ranges::equal(session.Run(inputs), subject.results, Same);
  if (!same && !Inspector(subject.model).is_random()) {
    throw std::logic_error("one call changed the results of the next");
  }
  if (!succeeded) throw InputError("the call failed");
}

}  // namespace

Target CallTarget() { return {"call", CallSeeds, MutateCall, RunCall}; }

}  // namespace vivace::fuzz
