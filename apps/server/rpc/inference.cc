#include "server/rpc/inference.h"

#include <algorithm>
#include <set>

#include "server/examples.h"
#include "server/tensor_proto.h"

namespace vivace::server {
namespace {

// The fields of every request, of ModelSpec, and of the responses to Predict, Classify and Regress.
enum { kRequestSpec = 1, kRequestInput = 2, kOutputFilter = 3, kTasks = 1 };
enum { kName = 1, kVersion = 2, kSignature = 3, kLabel = 4 };
enum { kResult = 1, kResponseSpec = 2 };

std::string_view SignatureOf(Proto request) {
  const std::string_view name = request.Message(kRequestSpec).Text(kSignature);
  return name.empty() ? "serving_default" : name;
}

std::string NamesOf(const std::vector<TensorSpec>& specs) {
  std::string names;
  for (const TensorSpec& spec : specs) names += (names.empty() ? "" : ", ") + spec.name;
  return names;
}

Tensor ReadInput(Proto proto, const TensorSpec& spec, bool is_splits, int64_t max_bytes) {
  Tensor tensor;
  try {
    tensor = TensorOfProto(proto, max_bytes);
  } catch (const StatusError&) {
    throw;
  } catch (const Error& error) {
    Refuse(Code::kInvalidArgument, "tensor parsing error: {}: {}", spec.name, error.what());
  }
  // Row splits are int64 here, whatever the file declares.
  if (tensor.dtype() != spec.dtype && !(is_splits && tensor.dtype() == DType::kInt32)) {
    Refuse(Code::kInvalidArgument, "Expects input {} to be {} but {} is provided", Quote(spec.name),
           spec.dtype, tensor.dtype());
  }
  return tensor;
}

std::vector<Tensor> ReadInputs(Proto request, const Method& method, int64_t max_bytes) {
  const std::vector<TensorSpec>& specs = method.flat_inputs;
  const auto given = request.Map(kRequestInput);
  if (given.size() > specs.size() || given.size() + method.defaults.size() < specs.size()) {
    Refuse(Code::kInvalidArgument, "input size does not match signature: {}!={}. It takes: {}",
           given.size(), specs.size(), NamesOf(specs));
  }
  std::vector<Tensor> inputs;
  for (const TensorSpec& whole : method.signature->inputs) {
    for (int part = 0; part <= whole.ragged_rank; ++part) {
      const TensorSpec& spec = specs[inputs.size()];
      const auto input = std::ranges::find_if(given, [&](auto& e) { return e.first == spec.name; });
      if (input != given.end()) {
        inputs.push_back(ReadInput(input->second, spec, part > 0, max_bytes));
      } else if (method.defaults.contains(spec.name)) {
        inputs.push_back(method.defaults.at(spec.name));
      } else {
        Refuse(Code::kInvalidArgument, "input {} is missing. The signature takes: {}",
               Quote(spec.name), NamesOf(specs));
      }
    }
  }
  // Otherwise a misspelt name would quietly get the default.
  for (const auto& entry : given) {
    if (std::ranges::count(specs, entry.first, &TensorSpec::name) > 0) continue;
    Refuse(Code::kInvalidArgument, "input tensor alias not found in signature: {}. It takes: {}",
           entry.first, NamesOf(specs));
  }
  return inputs;
}

// The places of the outputs that the request asks for.
std::vector<size_t> ChosenOutputs(Proto request, const std::vector<TensorSpec>& specs) {
  std::vector<size_t> chosen;
  for (const std::string_view alias : request.Texts(kOutputFilter)) {
    const size_t place = std::ranges::find(specs, alias, &TensorSpec::name) - specs.begin();
    if (place == specs.size()) {
      Refuse(Code::kInvalidArgument, "output tensor alias not found in signature: {}. It has: {}",
             alias, NamesOf(specs));
    }
    if (std::ranges::count(chosen, place) > 0) {
      Refuse(Code::kInvalidArgument, "duplicate output tensor alias: {}", alias);
    }
    chosen.push_back(place);
  }
  if (!chosen.empty()) return chosen;
  while (chosen.size() < specs.size()) chosen.push_back(chosen.size());
  return chosen;
}

void ReadExamples(Proto input, std::string_view signature, Job& job, const Options& options) {
  enum { kPlain = 1, kWithContext = 2 };
  enum { kExamples = 1, kContext = 2 };
  const Proto list = input.Message(input.Has(kWithContext) ? kWithContext : kPlain);
  const std::vector<std::string_view> examples = list.Texts(kExamples);
  PrepareExamples(job, signature, {examples.begin(), examples.end()}, list.Text(kContext), options);
}

// A ClassificationResult or a RegressionResult.
Message ResultOf(const Job& job, std::span<const Tensor> outputs) {
  enum { kItem = 1, kValue = 1, kClassLabel = 1, kClassScore = 2 };
  Message result;
  if (job.api == Api::kRegress) {
    for (const float value : RegressionsOf(job, outputs)) {
      result.Add(kItem, Message().Float(kValue, value));
    }
    return result;
  }
  for (const std::vector<ScoredClass>& row : ClassesOf(job, outputs)) {
    Message classes;
    for (const ScoredClass& one : row) {
      classes.Add(kItem, Message().Text(kClassLabel, one.label).Float(kClassScore, one.score));
    }
    result.Add(kItem, classes);
  }
  return result;
}

Api ApiOfTask(Proto task) {
  constexpr int kMethodName = 2;
  const std::string_view method = task.Text(kMethodName);
  if (method == "tensorflow/serving/classify") return Api::kClassify;
  if (method == "tensorflow/serving/regress") return Api::kRegress;
  Refuse(Code::kUnimplemented, "Unsupported signature method_name: {}", method);
}

}  // namespace

ModelSpec ModelSpecOf(Proto request) {
  if (!request.Has(kRequestSpec)) Refuse(Code::kInvalidArgument, "Missing ModelSpec");
  const Proto proto = request.Message(kRequestSpec);
  ModelSpec spec = {std::string(proto.Text(kName))};
  if (proto.Has(kVersion)) spec.version = proto.Message(kVersion).Int(1);
  if (proto.Has(kLabel)) spec.label = proto.Text(kLabel);
  return spec;
}

ModelSpec ModelSpecOfTasks(Proto request) {
  if (!request.Has(kTasks)) Refuse(Code::kInvalidArgument, "Must specify at least one task.");
  return ModelSpecOf(request.Leading(kTasks));
}

Message SpecMessage(const Servable& servable, std::string_view signature) {
  return Message()
      .Text(kName, servable.name())
      .Add(kVersion, Message().Int(1, servable.version()))
      .Text(kSignature, signature);
}

void DecodePredict(Proto request, Job& job, const Options& options) {
  const std::string_view signature = SignatureOf(request);
  job.method = job.servable->Find(signature);
  if (job.method == nullptr) {
    Refuse(Code::kFailedPrecondition, "Serving signature key {} not found.", Quote(signature));
  }
  job.inputs = ReadInputs(request, *job.method, options.max_body_bytes);
  job.encode = [signature, chosen = ChosenOutputs(request, job.method->flat_outputs),
                as_content = options.enable_serialization_as_tensor_content](
                   const Job& done, std::span<const Tensor> outputs) {
    Message response;
    for (const size_t i : chosen) {
      response.Entry(kResult, done.method->flat_outputs[i].name,
                     TensorProtoOf(outputs[i], as_content));
    }
    return response.Add(kResponseSpec, SpecMessage(*done.servable, signature)).Take();
  };
}

void DecodeExamples(Proto request, Job& job, const Options& options) {
  const std::string_view signature = SignatureOf(request);
  ReadExamples(request.Message(kRequestInput), signature, job, options);
  job.encode = [signature](const Job& done, std::span<const Tensor> outputs) {
    return Message()
        .Add(kResult, ResultOf(done, outputs))
        .Add(kResponseSpec, SpecMessage(*done.servable, signature))
        .Take();
  };
}

std::string RunTasks(Proto request, std::shared_ptr<const Servable> servable,
                     const Options& options) {
  enum { kResults = 1 };
  enum { kResultSpec = 1, kClassification = 2, kRegression = 3 };
  const std::string model = ModelSpecOfTasks(request).name;
  Job job = {.servable = std::move(servable)};
  std::set<std::string_view> seen;
  Message response;
  for (const Proto task : request.Messages(kTasks)) {
    const std::string_view signature = SignatureOf(task);
    if (ModelSpecOf(task).name != model) {
      Refuse(Code::kInvalidArgument, "All ModelSpecs in a request must name the same model.");
    }
    if (!seen.insert(signature).second) {
      Refuse(Code::kInvalidArgument, "Duplicate evaluation of signature: {}", signature);
    }
    job.api = ApiOfTask(task);
    ReadExamples(request.Message(kRequestInput), signature, job, options);
    Message result;
    result.Add(kResultSpec, SpecMessage(*job.servable, signature))
        .Add(job.api == Api::kClassify ? kClassification : kRegression,
             ResultOf(job, job.servable->Run(*job.method, job.inputs)));
    response.Add(kResults, result);
  }
  return response.Take();
}

}  // namespace vivace::server
