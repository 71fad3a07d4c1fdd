#include "server/models/signature_defs.h"

#include <fmt/core.h>

#include "server/tensor_proto.h"

namespace vivace::server {
namespace {

std::string PartName(const TensorSpec& spec, int part) {
  if (part < std::ssize(spec.part_names)) return spec.part_names[part];
  return part == 0 ? spec.name + "/values" : fmt::format("{}/row_splits_{}", spec.name, part - 1);
}

void AddTensorInfos(std::span<const TensorSpec> specs, int field, Message& signature) {
  for (const TensorSpec& spec : Flattened(specs)) {
    Message info;
    info.Text(signature_def::kTensorName, spec.name + ":0")
        .Int(signature_def::kDType, DataTypeOf(spec.dtype))
        .Add(signature_def::kShape, ShapeProtoOf(spec.shape));
    signature.Entry(field, spec.name, info);
  }
}

}  // namespace

std::vector<TensorSpec> Flattened(std::span<const TensorSpec> specs) {
  std::vector<TensorSpec> flat;
  for (const TensorSpec& spec : specs) {
    flat.push_back({spec.ragged_rank > 0 ? PartName(spec, 0) : spec.name, spec.dtype});
    if (spec.shape) flat.back().shape = spec.shape->From(spec.ragged_rank);
    for (int part = 1; part <= spec.ragged_rank; ++part) {
      flat.push_back({PartName(spec, part), DType::kInt64, Shape{kAnySize}});
    }
  }
  return flat;
}

std::string SavedSignatureDefs(Proto meta_graph) {
  constexpr int kSignatures = 5;
  Message map;
  for (const std::string_view entry : meta_graph.Texts(kSignatures)) {
    map.Text(signature_def::kSignatures, entry);
  }
  return map.Take();
}

std::string SignatureDefsOf(std::span<const Signature> signatures) {
  Message map;
  for (const Signature& signature : signatures) {
    Message def;
    AddTensorInfos(signature.inputs, signature_def::kInputs, def);
    AddTensorInfos(signature.outputs, signature_def::kOutputs, def);
    def.Text(signature_def::kMethodName, "tensorflow/serving/predict");
    map.Entry(signature_def::kSignatures, signature.name, def);
  }
  return map.Take();
}

}  // namespace vivace::server
