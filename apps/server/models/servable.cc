#include "server/models/servable.h"

#include <algorithm>

#include "base/files.h"
#include "server/models/signature_defs.h"
#include "server/models/storage.h"
#include "server/tensor_proto.h"
#include "vivace/inspect.h"

namespace vivace::server {
namespace {

// Handing a call to a worker and back costs tens of microseconds: little, beside this.
constexpr std::chrono::microseconds kQuick(250);
// Longer than a busy machine alone makes a quick call take.
constexpr std::chrono::milliseconds kStall(50);

// One row of zeros for each input.
std::vector<Tensor> ZerosFor(const Signature& signature) {
  std::vector<Tensor> inputs;
  for (const TensorSpec& spec : signature.inputs) {
    Shape shape = spec.shape ? spec.shape->From(spec.ragged_rank) : Shape{1};
    std::ranges::replace(shape, kAnySize, 1);
    inputs.push_back(Tensor::Zeros(spec.dtype, shape));
    inputs.insert(inputs.end(), spec.ragged_rank, Tensor::Of<int64_t>({2}, {0, 1}));
  }
  return inputs;
}

std::optional<BatchingConfig> BatchingFor(const std::string& version_path, const Options& options) {
  if (!options.enable_batching) return std::nullopt;
  const std::string own = version_path + "/batching_params.pbtxt";
  if (options.enable_per_model_batching_parameters && IsFile(own)) return ReadBatchingConfig(own);
  if (options.batching_parameters_file.empty()) return BatchingConfig();
  return ReadBatchingConfig(options.batching_parameters_file);
}

int ThreadsFor(const Options& options) {
  const int64_t threads =
      std::max(options.tensorflow_intra_op_parallelism, options.tensorflow_session_parallelism);
  return static_cast<int>(std::clamp<int64_t>(threads, 0, INT16_MAX));
}

bool TakesAnyRows(const TensorSpec& spec) {
  return !spec.shape || (!spec.shape->empty() && (*spec.shape)[0] == kAnySize);
}

}  // namespace

int64_t BytesOf(std::span<const Tensor> inputs) {
  size_t bytes = 1;
  for (const Tensor& input : inputs) {
    bytes += input.byte_size();
    if (input.dtype() != DType::kString) continue;
    for (const std::string_view text : input.values<std::string_view>()) bytes += text.size();
  }
  return static_cast<int64_t>(bytes);
}

bool Pace::IsQuick(std::span<const Tensor> inputs) const {
  return BytesOf(inputs) <= quick_bytes_ && Clock::now() >= wary_until_.load();
}

void Pace::Record(std::span<const Tensor> inputs, Clock::duration taken) {
  constexpr int64_t kFarthest = 16;  // Time need not be linear in size, so guess only so far.
  const int64_t bytes = BytesOf(inputs);
  const int64_t guess = bytes * kQuick / std::max<Clock::duration>(taken, kQuick / kFarthest);
  // Time that depends on the values can surprise. Such stalls then take a hundredth of it at most.
  if (taken > kStall && bytes <= quick_bytes_) wary_until_ = Clock::now() + 100 * taken;
  if (taken < kQuick ? guess > quick_bytes_ : bytes <= quick_bytes_) quick_bytes_ = guess;
}

bool Method::Declares(std::span<const Tensor> inputs) const {
  return std::ranges::equal(flat_inputs, inputs, [](const TensorSpec& spec, const Tensor& input) {
    const auto fits = [](int64_t want, int64_t size) { return want == kAnySize || want == size; };
    return !spec.shape || std::ranges::equal(*spec.shape, input.shape(), fits);
  });
}

Servable::Servable(std::string name, int64_t version, const std::string& version_path,
                   const Options& options)
    : name_(std::move(name)),
      version_(version),
      metrics_(Metrics::Of(name_)),
      path_(FindModel(version_path, options.prefer_tflite_model)),
      is_saved_model_(IsFile(path_ + "/saved_model.pb")),
      load_options_{.threads = ThreadsFor(options)},
      model_(Model::Load(path_, load_options_)),
      signature_defs_(is_saved_model_ ? SavedSignatureDefs(path_ + "/saved_model.pb")
                                      : SignatureDefsOf(model_.signatures())),
      batching_(BatchingFor(version_path, options)) {
  for (const Signature& signature : model_.signatures()) {
    Method& method = methods_.emplace_back();
    method.index = static_cast<int>(methods_.size()) - 1;
    method.signature = &signature;
    method.flat_inputs = Flattened(signature.inputs);
    method.flat_outputs = Flattened(signature.outputs);
    const Proto def = Proto(signature_defs_).Entry(signature_def::kSignatures, signature.name);
    method.kind = def.Text(signature_def::kMethodName);
    for (const auto& [input, value] : def.Map(signature_def::kDefaults)) {
      if (!signature.refusal.empty()) break;
      method.defaults.emplace(input, TensorOfProto(value, options.max_body_bytes));
    }
    method.merges = options.merge_requests && std::ranges::all_of(signature.inputs, TakesAnyRows) &&
                    Inspector(model_).batching(method.index).independent;
  }
  if (const Method* usual = Find(""); usual != nullptr && !usual->signature->refusal.empty()) {
    Fail<UnsupportedError>("{}: {}", path_, usual->signature->refusal);
  }
  if (!options.enable_model_warmup) return;
  for (const Method& method : methods_) Warm(method);
  model_.ResetStates();
}

const Method* Servable::Find(std::string_view signature) const {
  constexpr std::string_view kDefault = "serving_default";
  if (signature.empty()) signature = kDefault;
  for (const Method& method : methods_) {
    if (method.signature->name == signature) return &method;
  }
  const bool has_default = !is_saved_model_ || methods_.size() == 1;
  return signature == kDefault && has_default ? &methods_[0] : nullptr;
}

std::vector<Tensor> Servable::Run(const Method& method, std::span<const Tensor> inputs) const {
  const std::vector<TensorView> views(inputs.begin(), inputs.end());
  if (is_saved_model_ && !method.Declares(inputs) && ModelForAnyShapes()) {
    return ModelForAnyShapes()->Run(views, method.index);
  }
  if (method.index != 0) return model_.Run(views, method.index);
  // This cuts a batch only where no answer can change, or the model's batch size is fixed.
  return model_.Predict(views, {.batch_size = INT64_MAX});
}

// The first call packs weights and plans memory. The second shows the pace.
void Servable::Warm(const Method& method) const {
  if (!method.signature->refusal.empty()) return;
  try {
    const std::vector<Tensor> inputs = ZerosFor(*method.signature);
    Run(method, inputs);
    const Clock::time_point start = Clock::now();
    Run(method, inputs);
    method.pace.Record(inputs, Clock::now() - start);
  } catch (const InputError&) {
    return;  // A sound model may refuse zeros, as one that decodes pictures does.
  }
}

// Declared shapes let the engine choose better kernels, so this second model is only a fallback.
const std::optional<Model>& Servable::ModelForAnyShapes() const {
  std::call_once(any_shapes_once_, [&] {
    LoadOptions options = load_options_;
    options.any_shapes = true;
    try {
      any_shapes_ = Model::LoadBytes(model_.Serialize(), options);
    } catch (const Error& error) {
      Log("{} version {} takes only its declared shapes: {}", name_, version_, error.what());
    }
  });
  return any_shapes_;
}

}  // namespace vivace::server
