#include "server/rest/descriptions.h"

#include "formats/json.h"
#include "formats/tensor_proto.h"
#include "server/models/signature_defs.h"
#include "server/tensor_proto.h"

namespace vivace::server {
namespace {

Json Text(std::string_view text) { return Json(std::string(text)); }
Json Object(Json::Object members) { return Json(std::move(members)); }
// JSON made from protocol buffers quotes its 64-bit numbers.
Json Quoted(int64_t number) { return Json(std::to_string(number)); }

Json ShapeJson(const std::optional<Shape>& shape) {
  Json::Array dims;
  for (const int64_t size : shape.value_or(Shape())) {
    dims.push_back(Object({{"size", Quoted(size)}, {"name", Text("")}}));
  }
  return Object({{"dim", Json(dims)}, {"unknown_rank", Json(!shape)}});
}

Json TensorInfosJson(Proto signature, int field) {
  Json::Object infos;
  for (const auto& [alias, info] : signature.Map(field)) {
    infos.emplace_back(
        alias,
        Object({{"dtype", Text(DataTypeName(info.Int(signature_def::kDType)))},
                {"tensor_shape", ShapeJson(ShapeOfProto(info.Message(signature_def::kShape)))},
                {"name", Text(info.Text(signature_def::kTensorName))}}));
  }
  return Object(infos);
}

}  // namespace

std::string StatusJson(std::span<const VersionState> versions) {
  Json::Array list;
  for (const VersionState& version : versions) {
    const Json status = Object({{"error_code", Text(NameOf(version.status.code))},
                                {"error_message", Text(version.status.message)}});
    const std::string_view stage = version.stage == VersionState::kAvailable ? "AVAILABLE"
                                   : version.stage == VersionState::kLoading ? "LOADING"
                                                                             : "END";
    list.push_back(
        Object({{"version", Quoted(version.number)}, {"state", Text(stage)}, {"status", status}}));
  }
  return Object({{"model_version_status", Json(list)}}).Dump() + "\n";
}

std::string MetadataJson(const Servable& servable) {
  Json::Object signatures;
  for (const auto& [name, def] : Proto(servable.signature_defs()).Map(signature_def::kSignatures)) {
    signatures.emplace_back(name,
                            Object({{"inputs", TensorInfosJson(def, signature_def::kInputs)},
                                    {"outputs", TensorInfosJson(def, signature_def::kOutputs)},
                                    {"method_name", Text(def.Text(signature_def::kMethodName))},
                                    {"defaults", Object({})}}));
  }
  const Json spec = Object({{"name", Text(servable.name())},
                            {"signature_name", Text("")},
                            {"version", Quoted(servable.version())}});
  const Json metadata =
      Object({{"signature_def", Object({{"signature_def", Object(signatures)}})}});
  return Object({{"model_spec", spec}, {"metadata", metadata}}).Dump() + "\n";
}

}  // namespace vivace::server
