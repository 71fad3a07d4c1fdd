#include "runtime/summary.h"

#include <algorithm>
#include <array>

#include "runtime/inputs.h"

namespace vivace {
namespace {

std::string WithCommas(int64_t number) {
  std::string text = std::to_string(number);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string Describe(std::string_view role, const std::vector<TensorSpec>& specs) {
  std::string text;
  for (const TensorSpec& spec : specs) {
    text += fmt::format("  {:6} {}: {}{} {}{}\n", role, spec.name,
                        spec.ragged_rank > 0 ? "ragged " : "", spec.dtype,
                        DescribeShape(spec.shape), spec.quantization ? ", quantized" : "");
  }
  return text;
}

std::string LayerTable(const std::vector<LayerSummary>& layers) {
  using Row = std::array<std::string, 4>;
  std::vector<Row> rows = {{"Layer", "Kind", "Output shape", "Parameters"}};
  int64_t total = 0;
  for (const LayerSummary& layer : layers) {
    std::string shapes;
    for (const auto& shape : layer.output_shapes)
      shapes += (shapes.empty() ? "" : ", ") + DescribeShape(shape);
    rows.push_back({layer.name, layer.kind, shapes, WithCommas(layer.parameters)});
    total += layer.parameters;
  }
  rows.push_back({"Total", "", "", WithCommas(total)});

  std::array<size_t, 4> widths = {};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:{}}  {:{}}  {:{}}  {:>{}}\n", row[0], widths[0], row[1], widths[1],
                        row[2], widths[2], row[3], widths[3]);
  }
  return text;
}

}  // namespace

std::string Summarize(const Engine& engine) {
  const Module& module = engine.module();
  std::string text = engine.name().empty() ? module.format : engine.name() + ": " + module.format;
  text += module.writer.empty() ? "\n" : ", written by " + module.writer + "\n";
  for (int place = 0; const Signature& signature : engine.signatures()) {
    text += "\nSignature " + signature.name + "\n" + Describe("input", signature.inputs) +
            Describe("output", signature.outputs);
    if (engine.entry(place++).is_random) text += "  Its answers are random. A seed repeats them.\n";
    if (!signature.refusal.empty()) text += "  cannot run: " + signature.refusal + "\n";
  }
  return module.layers.empty() ? text : text + "\n" + LayerTable(module.layers);
}

}  // namespace vivace
