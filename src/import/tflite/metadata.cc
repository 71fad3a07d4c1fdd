#include "import/tflite/metadata.h"

#include <array>

#include "formats/flat.h"
#include "formats/zip.h"
#include "import/tflite/model_generated.h"
#include "vivace/error.h"

namespace vivace::tflite {
namespace {

// In the order of the outputs of TFLite_Detection_PostProcess.
constexpr std::array<std::string_view, 4> kRoles = {"boxes", "classes", "scores", "count"};
constexpr std::array<std::string_view, 4> kNamesInMetadata = {"location", "category", "score",
                                                              "number of detections"};

struct OutputMetadata {
  std::string name;
  std::string labels_file;
};

OutputMetadata ReadOutput(const schema::TensorMetadata& tensor, Copier& copier) {
  OutputMetadata output = {copier.Text(tensor.name())};
  for (size_t i = 0; i < Count(tensor.files()) && output.labels_file.empty(); ++i) {
    const schema::AssociatedFile& file = *tensor.files()->Get(i);
    if (file.kind() == schema::FileKind::AXIS_LABELS ||
        file.kind() == schema::FileKind::VALUE_LABELS) {
      output.labels_file = copier.Text(file.name());
    }
  }
  return output;
}

std::vector<OutputMetadata> ReadOutputs(const File& file) {
  const std::string aligned(file.metadata());
  const auto* metadata = VerifiedRoot<schema::ModelMetadata>(aligned, "M001");
  if (metadata == nullptr || Count(metadata->subgraphs()) == 0) return {};
  Copier copier(aligned.size());
  return ReadEach(metadata->subgraphs()->Get(0)->outputs(),
                  [&](const auto& output) { return ReadOutput(output, copier); });
}

std::vector<std::string> Lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

// The role of each tensor that the detection op computes, or that is a conversion of one.
std::map<int, std::string_view> RolesByOp(const Subgraph& subgraph) {
  std::map<int, std::string_view> roles;
  for (const Operator& op : subgraph.operators) {
    if (op.name == "TFLite_Detection_PostProcess" && op.outputs.size() == kRoles.size()) {
      for (size_t i = 0; i < kRoles.size(); ++i) roles[op.outputs[i]] = kRoles[i];
    } else if ((op.name == "QUANTIZE" || op.name == "DEQUANTIZE") && op.inputs.size() == 1 &&
               op.outputs.size() == 1 && roles.contains(op.inputs[0])) {
      roles[op.outputs[0]] = roles[op.inputs[0]];
    }
  }
  return roles;
}

double ScaleOf(const TensorInfo& tensor) {
  if (!tensor.quantization || tensor.quantization->scales.empty()) return 0;
  return std::ranges::max(tensor.quantization->scales);
}

// Weights that are only widened or looked up leave all the arithmetic in floats.
bool ComputesOnQuantized(const Subgraph& subgraph) {
  return std::ranges::any_of(subgraph.operators, [&](const Operator& op) {
    const bool reads =
        op.name == "DEQUANTIZE" || op.name == "GATHER" || op.name == "EMBEDDING_LOOKUP";
    return op.name == "QUANTIZE" || (!reads && std::ranges::any_of(op.inputs, [&](int input) {
             return input >= 0 && ScaleOf(subgraph.tensors[input]) > 0;
           }));
  });
}

}  // namespace

std::vector<double> OutputSteps(const File& file, const SignatureDef& signature) {
  if (std::ranges::none_of(file.subgraphs(), ComputesOnQuantized)) return {};
  constexpr std::string_view kKeepSteps[] = {
      "DEQUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "STRIDED_SLICE", "SLICE"};
  const Subgraph& subgraph = file.subgraph(signature.subgraph);
  std::vector<double> of_tensors;
  for (const TensorInfo& tensor : subgraph.tensors) of_tensors.push_back(ScaleOf(tensor));
  for (const Operator& op : subgraph.operators) {
    if (std::ranges::count(kKeepSteps, op.name) == 0 || op.inputs.empty() || op.inputs[0] < 0) {
      continue;
    }
    for (const int output : op.outputs) {
      if (of_tensors[output] == 0) of_tensors[output] = of_tensors[op.inputs[0]];
    }
  }
  std::vector<double> steps;
  for (const SignatureDef::Alias& output : signature.outputs) {
    steps.push_back(of_tensors[output.tensor]);
  }
  return steps;
}

std::vector<std::string> ReadLabels(const File& file) {
  for (const OutputMetadata& output : ReadOutputs(file)) {
    if (output.labels_file.empty()) continue;
    try {
      const Zip archive(Blob::Share(file.bytes()));
      if (archive.members().contains(output.labels_file)) {
        return Lines(archive.Open(output.labels_file).ReadAll());
      }
    } catch (const Error&) {
      return {};
    }
  }
  return {};
}

std::map<std::string, int> DetectorOutputs(const File& file) {
  const Subgraph& main = file.subgraph(0);
  const std::map<int, std::string_view> by_op = RolesByOp(main);
  const std::vector<OutputMetadata> metadata = ReadOutputs(file);
  std::map<std::string, int> places;
  for (int i = 0; i < std::ssize(main.outputs); ++i) {
    if (const auto found = by_op.find(main.outputs[i]); found != by_op.end()) {
      places.emplace(found->second, i);
    } else if (i < std::ssize(metadata)) {
      const size_t role =
          std::ranges::find(kNamesInMetadata, metadata[i].name) - kNamesInMetadata.begin();
      if (role < kRoles.size()) places.emplace(kRoles[role], i);
    }
  }
  if (!places.contains("boxes")) places.clear();
  return places;
}

}  // namespace vivace::tflite
