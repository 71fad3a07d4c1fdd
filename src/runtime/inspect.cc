#include "vivace/inspect.h"

#include <algorithm>

#include "import/tensorflow/import.h"
#include "import/tflite/import.h"
#include "import/tflite/metadata.h"
#include "kernels/isa.h"
#include "runtime/profile.h"

namespace vivace {
namespace {

int Checked(const Engine& engine, int signature) {
  if (signature < 0 || signature >= std::ssize(engine.signatures())) {
    Fail<InputError>("there is no signature number {}: the model has {}", signature,
                     engine.signatures().size());
  }
  return signature;
}

}  // namespace

std::string_view InstructionSet() { return NameOf(ActiveIsa()); }

const std::string& Inspector::format() const { return engine_->module().format; }
const std::string& Inspector::writer() const { return engine_->module().writer; }
std::string Inspector::family() const { return engine_->snapshot()->source().format; }
int Inspector::threads() const { return engine_->threads(); }
std::span<const LayerSummary> Inspector::layers() const { return engine_->module().layers; }
std::span<const std::string> Inspector::labels() const { return engine_->module().labels; }

std::map<std::string, int> Inspector::DetectorOutputs() const {
  const auto snapshot = engine_->snapshot();
  const Source& source = snapshot->source();
  if (source.format != tflite::kFormat) return {};
  return tflite::DetectorOutputs(tflite::FileOf(source));
}

bool Inspector::is_random(int signature) const {
  return engine_->entry(Checked(*engine_, signature)).is_random;
}

bool Inspector::needs_input_names(int signature) const {
  return engine_->module().functions[Checked(*engine_, signature)].needs_input_names;
}

std::string Inspector::MetaGraph() const {
  return std::string(MetaGraphOf(engine_->snapshot()->source()));
}

std::vector<double> Inspector::OutputSteps(int signature) const {
  const auto snapshot = engine_->snapshot();
  const Source& source = snapshot->source();
  const int place = Checked(*engine_, signature);
  if (source.format != tflite::kFormat) return {};
  return tflite::OutputSteps(source, place);
}

Batching Inspector::batching(int signature) const {
  return {engine_->entry(Checked(*engine_, signature)).rows_independent,
          engine_->module().default_batch_size};
}

bool Inspector::has_state() const { return engine_->streams().takes_turns(); }

bool Inspector::HasFixedCost(int signature) const {
  const std::optional<Plan>& plan = engine_->entry(Checked(*engine_, signature)).plan;
  return plan && std::ranges::none_of(plan->steps, [](const Plan::Step& step) {
           return step.kind == Plan::Place::kLate || !step.subplans.empty();
         });
}

std::vector<Step> Inspector::Steps(int signature) const {
  return ListSteps(*engine_, Checked(*engine_, signature));
}

std::vector<Step> Inspector::Profile(std::span<const TensorView> inputs, double seconds,
                                     int signature) const {
  return vivace::Profile(*engine_, signature, inputs, seconds);
}

}  // namespace vivace
