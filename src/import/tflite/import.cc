#include "import/tflite/import.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "import/tflite/metadata.h"
#include "import/tflite/serving_signatures.h"
#include "import/tflite/translate.h"

namespace vivace::tflite {
namespace {

using Aliases = std::vector<SignatureDef::Alias>;

constexpr std::string_view kPart = "model.tflite";

// The tensors under their own names, made distinct.
Aliases OwnNames(const Subgraph& subgraph, const std::vector<int>& tensors) {
  Aliases aliases;
  std::set<std::string> taken = {""};
  for (const int tensor : tensors) {
    std::string name(subgraph.tensors[tensor].name);
    while (!taken.insert(name).second) name += fmt::format("_{}", aliases.size());
    aliases.push_back({name, tensor});
  }
  return aliases;
}

// The aliases in the order of `tensors`, if they are for just those.
std::optional<Aliases> InOrderOf(const std::vector<int>& tensors, Aliases aliases) {
  if (aliases.size() != tensors.size()) return std::nullopt;
  for (auto next = aliases.begin(); const int tensor : tensors) {
    const auto found = std::ranges::find(next, aliases.end(), tensor, &SignatureDef::Alias::tensor);
    if (found == aliases.end()) return std::nullopt;
    std::iter_swap(next++, found);
  }
  return aliases;
}

// The main subgraph, then the other signatures.
std::vector<SignatureDef> SignaturesOf(const File& file) {
  const Subgraph& main = file.subgraph(0);
  std::vector<SignatureDef> signatures = file.signatures();
  if (signatures.empty()) signatures = ServingSignatures(file);
  for (auto signature = signatures.begin(); signature != signatures.end(); ++signature) {
    const std::optional<Aliases> inputs = InOrderOf(main.inputs, signature->inputs);
    const std::optional<Aliases> outputs = InOrderOf(main.outputs, signature->outputs);
    if (signature->subgraph != 0 || !inputs || !outputs) continue;
    signature->inputs = *inputs;
    signature->outputs = *outputs;
    std::rotate(signatures.begin(), signature, signature + 1);
    return signatures;
  }
  signatures.insert(signatures.begin(),
                    {signatures.empty() ? "serving_default" : "main", 0,
                     OwnNames(main, main.inputs), OwnNames(main, main.outputs)});
  return signatures;
}

Entry EntryOf(const File& file, const SignatureDef& signature) {
  Entry entry = {signature.key, signature.subgraph};
  const std::vector<TensorInfo>& tensors = file.subgraph(signature.subgraph).tensors;
  for (const auto& [name, tensor] : signature.inputs) {
    entry.inputs.push_back({name, tensor, tensors[tensor].signature});
  }
  for (const auto& [name, tensor] : signature.outputs) entry.outputs.push_back({name, tensor});
  return entry;
}

std::vector<LayerSummary> Summarize(const Subgraph& subgraph) {
  std::vector<LayerSummary> layers;
  std::vector<bool> counted(subgraph.tensors.size());
  for (const Operator& op : subgraph.operators) {
    LayerSummary& layer = layers.emplace_back(LayerSummary{.kind = std::string(op.name)});
    if (!op.outputs.empty()) layer.name = subgraph.tensors[op.outputs[0]].name;
    for (const int output : op.outputs) {
      layer.output_shapes.emplace_back(subgraph.tensors[output].signature);
    }
    for (const int input : op.inputs) {
      if (input < 0 || counted[input] || subgraph.tensors[input].data.empty()) continue;
      counted[input] = true;
      layer.parameters += ElementCount(subgraph.tensors[input].shape);
    }
  }
  return layers;
}

}  // namespace

Source ReadSource(const Blob& file) {
  Source source = {std::string(kFormat)};
  source.Add(std::string(kPart),
             file.ReadTensor(0, DType::kUInt8, {static_cast<int64_t>(file.size())}));
  return source;
}

File FileOf(const Source& source) {
  source.Text(kPart);  // Checks that there are such bytes.
  const Tensor& bytes = source.parts[source.Find(kPart)].value;
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.bytes()) % alignof(uint64_t) == 0;
  return File(aligned ? bytes : Tensor::CopyOf(bytes));
}

std::vector<double> OutputSteps(const Source& source, int signature) {
  const File file = FileOf(source);
  return OutputSteps(file, SignaturesOf(file).at(signature));
}

Module Import(Source source) {
  const File file = FileOf(source);
  std::vector<Entry> entries;
  for (const SignatureDef& signature : SignaturesOf(file)) {
    entries.push_back(EntryOf(file, signature));
  }
  Translation translation = Translate(file, entries);
  if (translation.outcomes[0].failure) std::rethrow_exception(translation.outcomes[0].failure);

  Module module = std::move(translation.module);
  module.source = std::move(source);
  module.format = "TensorFlow Lite";
  if (file.description().starts_with("MLIR")) module.writer = "the MLIR converter";
  if (file.description().starts_with("TOCO")) module.writer = "the TOCO converter";
  module.layers = Summarize(file.subgraph(0));
  module.labels = ReadLabels(file);
  return module;
}

}  // namespace vivace::tflite
