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

Job JobFor(const RpcCall& call, Api api = Api::kPredict) {
  return {api, Protocol::kGrpc, call.deadline, call.respond, call.abandoned};
}

void ReloadConfig(Service& service, const RpcCall& call) {
  enum { kConfig = 1, kStatus = 1 };
  if (!service.options.allow_remote_reload && !call.is_trusted()) {
    return call.respond({Code::kPermissionDenied,
                         "Only a client on the server's own host, or with a verified certificate, "
                         "may replace the config, unless the server has --allow_remote_reload."},
                        {});
  }
  service.scheduler.Post(JobFor(call), [&service, request = Proto(call.request)](const Job& job) {
    std::vector<ModelConfig> configs;
    const Status read = StatusOf([&] { configs = ModelConfigsOf(request.Message(kConfig)); });
    if (!read.ok()) return job.respond(read, {});
    service.manager.Configure(configs, [respond = job.respond](const Status& status) {
      respond(status, Message().Add(kStatus, StatusMessage(status)).Take());
    });
  });
}

template <std::string (*kAnswer)(Service&, Proto)>
void Answer(Service& service, const RpcCall& call) {
  const auto answer = [&service, request = Proto(call.request)](const Job& job) {
    RespondWith(job.respond, [&] { return kAnswer(service, request); });
  };
  call.request.size() > kLargeRequest ? service.scheduler.Post(JobFor(call), answer)
                                      : answer(JobFor(call));
}

void InferMany(Service& service, const RpcCall& call) {
  const Proto request(call.request);
  Job job = JobFor(call);
  const Status found =
      StatusOf([&] { job.servable = service.manager.catalog()->Find(ModelSpecOfTasks(request)); });
  if (!found.ok()) return call.respond(found, {});
  service.scheduler.Post(std::move(job), [&service, request](const Job& posted) {
    RespondWith(posted.respond, [&] {
      const Watch watch(posted.deadline - Clock::now(), [&] { return posted.IsAbandoned(); });
      return RunTasks(request, posted.servable, service.options);
    });
  });
}

template <Api kApi>
void Infer(Service& service, const RpcCall& call) {
  const Proto request(call.request);
  Job job = JobFor(call, kApi);
  const Status found =
      StatusOf([&] { job.servable = service.manager.catalog()->Find(ModelSpecOf(request)); });
  if (!found.ok()) return job.Fail(found);
  service.Start(std::move(job), call.request.size() > kLargeRequest,
                [request](Job& started, const Options& options) {
                  (kApi == Api::kPredict ? DecodePredict : DecodeExamples)(request, started,
                                                                           options);
                });
}

struct RpcMethod {
  std::string_view name;
  void (*handle)(Service&, const RpcCall&);
};

constexpr RpcMethod kMethods[] = {
    {"/tensorflow.serving.PredictionService/Predict", Infer<Api::kPredict>},
    {"/tensorflow.serving.PredictionService/Classify", Infer<Api::kClassify>},
    {"/tensorflow.serving.PredictionService/Regress", Infer<Api::kRegress>},
    {"/tensorflow.serving.PredictionService/MultiInference", InferMany},
    {"/tensorflow.serving.PredictionService/GetModelMetadata", Answer<GetModelMetadata>},
    {"/tensorflow.serving.ModelService/GetModelStatus", Answer<GetModelStatus>},
    {"/tensorflow.serving.ModelService/HandleReloadConfigRequest", ReloadConfig},
};

}  // namespace

void HandleRpc(Service& service, const RpcCall& call) {
  const RpcMethod* method = std::ranges::find(kMethods, call.method, &RpcMethod::name);
  if (method == std::end(kMethods)) {
    call.respond({Code::kUnimplemented, "There is no method " + Quote(call.method)}, {});
  } else {
    method->handle(service, call);
  }
}

}  // namespace vivace::server
