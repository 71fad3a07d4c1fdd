#include "peer/peer.h"

#include <algorithm>

#include "base/fail.h"
#include "base/files.h"
#include "formats/npy.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr std::string_view kScript =
#include "peer/peer.py.inc"
    ;

std::string WriteScript(const TemporaryDirectory& directory) {
  std::string path = directory / "peer.py";
  ReplaceFile(path, kScript);
  return path;
}

Json::Object Describe(const ModelOptions& options, const Subject& subject) {
  const Signature& signature = subject.signature();
  const auto name = [](const TensorSpec& spec) { return JsonText(spec.name); };
  const auto ragged_rank = [](const TensorSpec& spec) { return Json(int64_t{spec.ragged_rank}); };
  const auto parts = [](const TensorSpec& spec) { return JsonList(spec.part_names, JsonText); };
  return {{"path", JsonText(options.path)},
          {"weights", JsonText(options.load.weights)},
          {"family", Json(subject.inspector().family())},
          {"threads", Json(int64_t{subject.inspector().threads()})},
          {"signature", JsonText(signature.name)},
          {"default_signature", Json(subject.place() == 0)},
          {"inputs", JsonList(signature.inputs, name)},
          {"ragged_ranks", JsonList(signature.inputs, ragged_rank)},
          {"parts", JsonList(signature.inputs, parts)},
          {"outputs", JsonList(signature.outputs, name)}};
}

}  // namespace

Peer::Peer(std::string python, const ModelOptions& options, const Subject& subject)
    : python_(std::move(python)), process_({python_, WriteScript(directory_)}, directory_ / "log") {
  if (subject.inspector().family() == "keras" && !options.load.outputs.empty()) {
    throw UsageError("for a Keras model, --outputs does not go with --python");
  }
  loaded_ = Ask("load", Describe(options, subject));
}

Json Peer::Ask(const char* request, Json::Object arguments) {
  const std::optional<std::string> line =
      process_.Ask(Json(Json::Array{Json(request), Json(std::move(arguments))}).Dump());
  if (!line) {
    const std::string log = ReadSystemFile(directory_ / "log").value_or("");
    Fail<Error>("{} ended before it answered. The last that it printed:\n{}", python_,
                log.substr(log.size() - std::min<size_t>(log.size(), 1000)));
  }
  const Json answer = Json::Parse(*line);
  if (const Json* error = answer.Find("error")) {
    Fail<Error>("in {}: {}", python_, error->AsString().substr(0, 2000));
  }
  return answer.At("result");
}

std::vector<std::string> Peer::SetInputs(std::span<const Tensor> inputs) {
  std::vector<std::pair<std::string, NpyWriter>> arrays;
  for (const Tensor& input : inputs) {
    arrays.emplace_back(std::to_string(arrays.size()), NpyWriter()).second.Append(input);
  }
  const std::string path = directory_ / "inputs.npz";
  ReplaceFile(path, [&](ByteSink sink) { WriteNpz(arrays, sink); });
  const Json answer = Ask("feed", {{"path", Json(path)}});
  std::vector<std::string> methods;
  for (const Json& method : answer.AsArray()) methods.push_back(method.AsString());
  return methods;
}

double Peer::Run() { return Ask("run", {{"path", Json(directory_ / "outputs.npz")}}).AsDouble(); }

std::vector<Tensor> Peer::ReadOutputs() const {
  const auto arrays = ReadNpz(Blob::OpenFile(directory_ / "outputs.npz"));
  std::vector<Tensor> outputs(arrays.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = arrays.at(std::to_string(i)).Read();
  return outputs;
}

std::vector<std::pair<std::string, Tensor>> Peer::RunLayers() {
  const Json names = Ask("layers", {{"path", Json(directory_ / "outputs.npz")}});
  std::vector<std::pair<std::string, Tensor>> layers;
  for (const Tensor& output : ReadOutputs()) {
    layers.emplace_back(names.At(layers.size()).AsString(), output);
  }
  return layers;
}

Json Peer::Measure(const std::string& method, double seconds, int callers) {
  return Ask(
      "measure",
      {{"method", Json(method)}, {"seconds", Json(seconds)}, {"callers", Json(int64_t{callers})}});
}

int64_t Peer::PeakMemory() { return Ask("memory", {}).AsInt(); }

}  // namespace vivace::cli
