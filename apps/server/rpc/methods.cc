#include "server/rpc/methods.h"

#include <algorithm>

#include "server/rpc/inference.h"
#include "vivace/watch.h"

namespace vivace::server {
namespace {

Message StatusMessage(const Status& status) {
  enum { kCode = 1, kText = 2 };
  return Message().Int(kCode, static_cast<int>(status.code)).Text(kText, status.message);
}

std::string GetModelStatus(Service& service, Proto request) {
  enum { kVersions = 1, kNumber = 1, kStage = 2, kStatus = 3 };
  Message response;
  for (const VersionState& state : service.manager.catalog()->States(ModelSpecOf(request))) {
    response.Add(kVersions, Message()
                                .Int(kNumber, state.number)
                                .Int(kStage, state.stage)
                                .Add(kStatus, StatusMessage(state.status)));
  }
  return response.Take();
}

std::string GetModelMetadata(Service& service, Proto request) {
  enum { kFields = 2, kSpec = 1, kMetadata = 2, kTypeUrl = 1, kPacked = 2 };
  const std::vector<std::string_view> fields = request.Texts(kFields);
  if (fields.empty() || std::ranges::count(fields, "signature_def") != std::ssize(fields)) {
    Refuse(Code::kInvalidArgument, "metadata_field must be \"signature_def\"");
  }
  const auto servable = service.manager.catalog()->Find(ModelSpecOf(request));
  Message any;
  any.Text(kTypeUrl, "type.googleapis.com/tensorflow.serving.SignatureDefMap")
      .Text(kPacked, servable->signature_defs());
  return Message()
      .Add(kSpec, SpecMessage(*servable, ""))
      .Entry(kMetadata, "signature_def", any)
      .Take();
}

std::string ReloadConfig(Service& service, Proto request) {
  enum { kConfig = 1, kStatus = 1 };
  const Status status = service.manager.Configure(ModelConfigsOf(request.Message(kConfig)));
  if (!status.ok()) throw StatusError(status.code, status.message);
  return Message().Add(kStatus, StatusMessage(status)).Take();
}

template <std::string (*kAnswer)(Service&, Proto)>
void Answer(Service& service, const RpcCall& call) {
  RespondWith(call.respond, [&] { return kAnswer(service, Proto(call.request)); });
}

void InferMany(Service& service, const RpcCall& call) {
  RespondWith(call.respond, [&] {
    const Watch watch(call.deadline - Clock::now());
    return RunMultiInference(Proto(call.request), *service.manager.catalog(), service.options);
  });
}

template <Api kApi>
void Infer(Service& service, const RpcCall& call) {
  const Proto request(call.request);
  service.Start({kApi, Protocol::kGrpc, call.deadline, call.respond}, [&](Job& job) {
    job.servable = service.manager.catalog()->Find(ModelSpecOf(request));
    (kApi == Api::kPredict ? DecodePredict : DecodeExamples)(request, job, service.options);
  });
}

struct RpcMethod {
  std::string_view name;
  void (*handle)(Service&, const RpcCall&);
  bool is_long = false;
};

constexpr RpcMethod kMethods[] = {
    {"/tensorflow.serving.PredictionService/Predict", Infer<Api::kPredict>},
    {"/tensorflow.serving.PredictionService/Classify", Infer<Api::kClassify>},
    {"/tensorflow.serving.PredictionService/Regress", Infer<Api::kRegress>},
    {"/tensorflow.serving.PredictionService/MultiInference", InferMany, true},
    {"/tensorflow.serving.PredictionService/GetModelMetadata", Answer<GetModelMetadata>},
    {"/tensorflow.serving.ModelService/GetModelStatus", Answer<GetModelStatus>},
    {"/tensorflow.serving.ModelService/HandleReloadConfigRequest", Answer<ReloadConfig>, true},
};

}  // namespace

void HandleRpc(Service& service, const RpcCall& call) {
  const RpcMethod* method = std::ranges::find(kMethods, call.method, &RpcMethod::name);
  if (method == std::end(kMethods)) {
    call.respond({Code::kUnimplemented, "There is no method " + Quote(call.method)}, {});
  } else if (method->is_long || call.request.size() > kLargeRequest) {
    service.scheduler.Post([&service, method, call] { method->handle(service, call); },
                           call.respond);
  } else {
    method->handle(service, call);
  }
}

}  // namespace vivace::server
