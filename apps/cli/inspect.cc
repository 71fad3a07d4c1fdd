#include <algorithm>

#include "base/cpu_quota.h"
#include "base/fail.h"
#include "commands.h"
#include "subject.h"
#include "terminal.h"
#include "wording.h"

namespace vivace::cli {
namespace {

Json ShapeJson(const std::optional<Shape>& shape) {
  if (!shape) return {};
  return JsonList(*shape, [](int64_t size) { return size == kAnySize ? Json() : Json(size); });
}

Json SpecJson(const TensorSpec& spec) {
  Json::Object members = {{"name", JsonText(spec.name)},
                          {"dtype", JsonText(NameOf(spec.dtype))},
                          {"shape", ShapeJson(spec.shape)},
                          {"ragged_rank", Json(int64_t{spec.ragged_rank})}};
  if (const auto& given = spec.quantization) {
    members.emplace_back("scales", JsonList(given->scales, [](double x) { return Json(x); }));
    members.emplace_back("zero_points",
                         JsonList(given->zero_points, [](int64_t x) { return Json(x); }));
  }
  return Json(std::move(members));
}

Json StepJson(const Step& step) {
  return Json(Json::Object{{"layer", JsonText(step.layer)},
                           {"op", Json(step.op)},
                           {"kernel", Json(step.kernel)},
                           {"depth", Json(int64_t{step.depth})}});
}

Json LayerJson(const LayerSummary& layer) {
  return Json(Json::Object{{"name", JsonText(layer.name)},
                           {"kind", JsonText(layer.kind)},
                           {"output_shapes", JsonList(layer.output_shapes, ShapeJson)},
                           {"parameters", Json(layer.parameters)}});
}

int64_t Parameters(const Inspector& inspector) {
  int64_t total = 0;
  for (const LayerSummary& layer : inspector.layers()) total += layer.parameters;
  return total;
}

Json ModelJson(const Model& model) {
  const Inspector inspector(model);
  Json::Array signatures;
  Json::Array unsupported;
  for (const Signature& signature : model.signatures()) {
    const auto place = static_cast<int>(signatures.size());
    signatures.emplace_back(Json::Object{{"name", JsonText(signature.name)},
                                         {"inputs", JsonList(signature.inputs, SpecJson)},
                                         {"outputs", JsonList(signature.outputs, SpecJson)},
                                         {"random", Json(inspector.is_random(place))},
                                         {"steps", JsonList(inspector.Steps(place), StepJson)}});
    if (signature.refusal.empty()) continue;
    unsupported.push_back(JsonText(signature.name + ": " + signature.refusal));
  }
  return Json(Json::Object{{"format", JsonText(inspector.format())},
                           {"writer", JsonText(inspector.writer())},
                           {"signatures", Json(signatures)},
                           {"layers", JsonList(inspector.layers(), LayerJson)},
                           {"parameters", Json(Parameters(inspector))},
                           {"labels", JsonList(inspector.labels(), JsonText)},
                           {"instruction_set", JsonText(InstructionSet())},
                           {"threads", Json(int64_t{inspector.threads()})},
                           {"unsupported", Json(unsupported)}});
}

void PrintSteps(const Signature& signature, const std::vector<Step>& steps) {
  if (steps.empty()) return;
  Table table{{">Step", "Layer", "Op", "Kernel"}};
  for (const Step& step : steps) {
    const std::string indent(2 * static_cast<size_t>(step.depth), ' ');
    table.Add({std::to_string(table.rows.size() + 1), indent + step.layer, step.op, step.kernel});
  }
  PrintLine(fmt::format("\nSteps of {}, for {}", signature.name, InstructionSet()));
  PrintTable(table);
  const auto plain = std::ranges::count(steps, "reference", &Step::kernel);
  if (plain > 0)
    PrintLine(
        fmt::format("\nOn reference loops: {} of {}", plain, Count(std::ssize(steps), "step")));
}

}  // namespace

int Inspect(const ModelOptions& options, bool json) {
  const Model model = Model::Load(options.path, options.load);
  if (json) {
    Print(ModelJson(model).Dump() + "\n");
    return kSuccess;
  }
  const Inspector inspector(model);
  Print(Printable(model.Summary(), "\n"));
  if (const auto labels = inspector.labels(); !labels.empty()) {
    constexpr size_t kShown = 5;
    PrintLine(fmt::format("\n{}: {}{}", Count(std::ssize(labels), "label"),
                          Join(labels.first(std::min(kShown, labels.size()))),
                          labels.size() > kShown ? ", ..." : ""));
  }
  const int chosen = options.signature.empty() ? 0 : model.FindSignature(options.signature);
  PrintSteps(model.signatures()[chosen], inspector.Steps(chosen));
  return kSuccess;
}

std::string VersionText() {
  return fmt::format("vivace {} ({}, {})", Version(), InstructionSet(),
                     Count(std::min(DefaultThreadCount(), UsableCpus()), "thread"));
}

}  // namespace vivace::cli
