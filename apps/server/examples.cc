#include "server/examples.h"

#include <algorithm>

namespace vivace::server {
namespace {

// Null if the signature has no output of that name.
const Tensor* FindOutput(const Job& job, std::span<const Tensor> outputs, std::string_view name,
                         DType dtype) {
  const std::vector<TensorSpec>& specs = job.method->flat_outputs;
  const auto spec = std::ranges::find(specs, name, &TensorSpec::name);
  if (spec == specs.end()) return nullptr;
  const Tensor& output = outputs[spec - specs.begin()];
  if (output.dtype() != dtype || output.rank() == 0 || output.dim(0) != job.inputs[0].size()) {
    Refuse(Code::kInvalidArgument, "Output {} must be {} with {} rows, but is {} of shape {}",
           Quote(name), dtype, job.inputs[0].size(), output.dtype(), output.shape());
  }
  return &output;
}

}  // namespace

void PrepareExamples(Job& job, std::string_view signature, std::vector<std::string> examples,
                     std::string_view context, const Options& options) {
  job.method = job.servable->Find(signature);
  if (job.method == nullptr) {
    Refuse(Code::kInvalidArgument, "No signature was found with the name: {}",
           signature.empty() ? "serving_default" : signature);
  }
  const std::string_view kind =
      job.api == Api::kClassify ? "tensorflow/serving/classify" : "tensorflow/serving/regress";
  if (options.enable_signature_method_name_check && job.method->kind != kind) {
    Refuse(Code::kInvalidArgument, "Expected signature method_name to be {}. Was: {}", kind,
           job.method->kind);
  }
  const std::vector<TensorSpec>& inputs = job.method->flat_inputs;
  if (inputs.size() != 1 || inputs[0].dtype != DType::kString) {
    Refuse(Code::kInvalidArgument, "Signature {} does not take tf.Example. Use predict.",
           Quote(job.method->signature->name));
  }
  if (examples.empty()) Refuse(Code::kInvalidArgument, "Input is empty.");
  if (std::ssize(context) > options.max_body_bytes / std::ssize(examples)) {
    Refuse(Code::kResourceExhausted, "With their context, the examples are over {} bytes",
           options.max_body_bytes);
  }
  // Messages that follow each other merge, and the later one's features win.
  for (std::string& example : examples) example.insert(0, context);
  job.inputs = {Tensor::OfStrings({std::ssize(examples)}, examples)};
}

std::vector<std::vector<ScoredClass>> ClassesOf(const Job& job, std::span<const Tensor> outputs) {
  const Tensor* labels = FindOutput(job, outputs, "classes", DType::kString);
  const Tensor* scores = FindOutput(job, outputs, "scores", DType::kFloat32);
  const Tensor* either = labels != nullptr ? labels : scores;
  if (either == nullptr || either->rank() != 2 ||
      (scores != nullptr && scores->shape() != either->shape())) {
    Refuse(Code::kInvalidArgument,
           "To classify, a signature needs outputs \"classes\" or \"scores\", or both, of shape "
           "(batch, classes)");
  }
  std::vector<std::vector<ScoredClass>> rows(either->dim(0));
  for (int64_t i = 0; i < either->size(); ++i) {
    rows[i / either->dim(1)].push_back(
        {labels != nullptr ? labels->data<std::string_view>()[i] : "",
         scores != nullptr ? scores->data<float>()[i] : 0});
  }
  return rows;
}

std::span<const float> RegressionsOf(const Job& job, std::span<const Tensor> outputs) {
  const Tensor* values = FindOutput(job, outputs, "outputs", DType::kFloat32);
  if (values == nullptr || values->rank() > 2 || values->size() != values->dim(0)) {
    Refuse(Code::kInvalidArgument,
           "To regress, a signature needs an output \"outputs\" of shape (batch,) or (batch, 1)");
  }
  return values->values<const float>();
}

}  // namespace vivace::server
