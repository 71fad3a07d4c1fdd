// The bodies of the server's requests. The first byte chooses the model and the kind of request.

#include "server/rest/requests.h"

#include <array>

#include "fuzz/targets.h"
#include "server/rpc/inference.h"

namespace vivace::fuzz {
namespace {

using server::Api;
using server::Message;

enum Kind : char {
  kJsonPredict,
  kJsonClassify,
  kJsonRegress,
  kPredict,
  kClassify,
  kRegress,
  kKinds
};
constexpr std::array kModels = {"fixtures/serving", "fixtures/api/tabular.keras",
                                "fixtures/api/ragged.h5"};

Message Spec(std::string_view signature) { return Message().Text(1, "m").Text(3, signature); }

// A TensorProto: a vector of one element.
Message Vector(int dtype) {
  return Message().Int(1, dtype).Add(2, Message().Add(2, Message().Int(1, 1)));
}

Message Examples() {
  const Message feature = Message().Add(2, Message().Float(1, 2));
  return Message().Add(1, Message().Add(1, Message().Add(1, Message().Entry(1, "x", feature))));
}

std::vector<std::string> RequestSeeds() {
  const Message real = Vector(1).Float(5, 1.5);
  const Message whole = Vector(9).Text(4, std::string(8, '\0'));
  const std::pair<int, std::string> requests[] = {
      {kJsonPredict, R"({"instances": [[1.5], [-2e3], [NaN]]})"},
      {kJsonPredict, R"({"inputs": {"x": [[1], [2]]}})"},
      {kJsonPredict, R"({"signature_name": "text", "instances": ["a\u00e9\n", {"b64": "YWI="}]})"},
      {kJsonPredict,
       R"({"signature_name": "echo", "instances": [{"real": 1, "whole": 2, "flag": true}]})"},
      {kJsonPredict, R"({"signature_name": "ragged", "instances": [[1, 2], [], [3]]})"},
      {kJsonPredict, R"({"signature_name": "square", "inputs": [1, 3]})"},
      {kJsonPredict, R"({"signature_name": "slow", "inputs": 5})"},
      {kJsonPredict + kKinds, R"({"instances": [{"age": 3, "city": "a"}]})"},
      {kJsonPredict + 2 * kKinds, R"({"instances": [[1, 2], [3]]})"},
      {kJsonClassify,
       R"({"signature_name": "classify", "context": {"y": ["a", "b"]}, "examples": [{"x": 1.0}]})"},
      {kJsonRegress, R"({"signature_name": "regress", "examples": [{"x": [2.5], "z": 1}]})"},
      {kPredict, Message().Add(1, Spec("")).Entry(2, "x", real).Text(3, "y").Take()},
      {kPredict, Message().Add(1, Spec("text")).Entry(2, "text", Vector(7).Text(8, "ab")).Take()},
      {kPredict, Message()
                     .Add(1, Spec("echo"))
                     .Entry(2, "real", real)
                     .Entry(2, "whole", whole)
                     .Entry(2, "flag", Vector(10).Int(11, 1))
                     .Take()},
      {kClassify, Message().Add(1, Spec("classify")).Add(2, Examples()).Take()},
      {kRegress, Message().Add(1, Spec("regress")).Add(2, Examples()).Take()},
  };
  std::vector<std::string> seeds;
  for (const auto& [choice, body] : requests) seeds.push_back(static_cast<char>(choice) + body);
  return seeds;
}

void MutateRequest(std::string& bytes, Mutation& mutation) {
  const bool json = bytes.size() > 1 && bytes[1] == '{';
  (json ? AfterFirstByte<MutateJson> : AfterFirstByte<MutateProto>)(bytes, mutation);
}

void RunRequest(std::string_view bytes) {
  static const server::Options options = {.max_body_bytes = 1 << 20};
  static std::array<std::shared_ptr<const server::Servable>, kModels.size()> servables;
  if (bytes.empty()) return;
  const auto choice = static_cast<uint8_t>(bytes[0]);
  const size_t model = choice / kKinds % kModels.size();
  if (!servables[model])
    servables[model] = std::make_shared<server::Servable>("m", 1, kModels[model], options);

  constexpr Api kApis[] = {Api::kPredict, Api::kClassify, Api::kRegress};
  const int kind = choice % kKinds;
  const std::string body(bytes.substr(1));
  server::Job job = {.api = kApis[kind % 3], .servable = servables[model]};
  if (kind == kJsonPredict) {
    DecodeJsonPredict(body, job);
  } else if (kind < kPredict) {
    DecodeJsonExamples(body, job, options);
  } else {
    server::ModelSpecOf(Proto(body));
    (kind == kPredict ? server::DecodePredict : server::DecodeExamples)(Proto(body), job, options);
  }
  job.encode(job, job.servable->Run(*job.method, job.inputs));
}

}  // namespace

Target RequestTarget() { return {"request", RequestSeeds, MutateRequest, RunRequest}; }

}  // namespace vivace::fuzz
