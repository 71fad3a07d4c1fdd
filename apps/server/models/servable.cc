#include "server/models/servable.h"

#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "base/files.h"
#include "server/models/signature_defs.h"
#include "server/models/storage.h"
#include "server/tensor_proto.h"
#include "vivace/inspect.h"
#include "vivace/watch.h"

namespace vivace::server {
namespace {

// Handing a call to a worker and back costs tens of microseconds: little, beside this.
constexpr std::chrono::microseconds kQuick(250);
// For all the signatures of a model to run on zeros, on which a sound loop may never end.
constexpr std::chrono::seconds kWarmupTime(2);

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

// The engine chooses among a SavedModel's graphs. Unusual tags must be those of its choice.
void CheckTags(Proto meta_graph, const std::string& flag, const std::string& path) {
  enum { kInfo = 1, kTags = 4 };
  if (flag.empty() || flag == "serve") return;
  std::set<std::string> wanted;
  std::istringstream list(flag);
  for (std::string tag; std::getline(list, tag, ',');) wanted.insert(tag);
  const std::vector<std::string_view> tags = meta_graph.Message(kInfo).Texts(kTags);
  if (wanted == std::set<std::string>(tags.begin(), tags.end())) return;
  Refuse(Code::kNotFound,
         "{}: --saved_model_tags is {}, but the graph that vivace loads is tagged {}", path,
         Quote(flag), Quote(fmt::format("{}", fmt::join(tags, ","))));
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
  // An empty tensor takes no bytes, however long its other axes are.
  const auto is_empty = [](const Tensor& input) { return input.size() == 0; };
  return BytesOf(inputs) <= quick_bytes_ && std::ranges::none_of(inputs, is_empty);
}

void Pace::Record(std::span<const Tensor> inputs, Clock::duration taken) {
  constexpr int64_t kFarthest = 16;  // Time need not be linear in size, so guess only so far.
  const int64_t bytes = BytesOf(inputs);
  const int64_t guess = bytes * kQuick / std::max<Clock::duration>(taken, kQuick / kFarthest);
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
      load_options_{
          .threads = ThreadsFor(options),
          .precision = options.precision,
          .seed = options.seed < 0 ? std::nullopt : std::optional<uint64_t>(options.seed)},
      model_(Model::Load(path_, load_options_)),
      has_state_(Inspector(model_).has_state()),
      batching_(BatchingFor(version_path, options)) {
  if (const std::string meta_graph = Inspector(model_).MetaGraph(); !meta_graph.empty()) {
    CheckTags(Proto(meta_graph), options.saved_model_tags, path_);
    is_saved_model_ = true;
    signature_defs_ = SavedSignatureDefs(Proto(meta_graph));
  } else {
    signature_defs_ = SignatureDefsOf(model_.signatures());
  }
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
    method.may_be_quick = !has_state_ && Inspector(model_).HasFixedCost(method.index);
  }
  if (const Method* usual = Find(""); usual != nullptr && !usual->signature->refusal.empty()) {
    Fail<UnsupportedError>("{}: {}", path_, usual->signature->refusal);
  }
  if (!options.enable_model_warmup) return;
  // Each may take half of what is left, so one that never ends leaves time for the others.
  const Clock::time_point end = Clock::now() + kWarmupTime;
  for (const Method& method : methods_) Warm(method, (end - Clock::now()) / 2);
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
void Servable::Warm(const Method& method, Clock::duration allowed) const try {
  const Watch watch(allowed);
  const std::vector<Tensor> inputs = ZerosFor(*method.signature);
  Run(method, inputs);
  const Clock::time_point start = Clock::now();
  Run(method, inputs);
  method.pace.Record(inputs, Clock::now() - start);
} catch (const std::exception&) {
  // A sound model may refuse zeros, as one that decodes pictures does, or run into a limit on them.
  // Only an interruption of the whole load gets through.
  if (CurrentStatus().code == Code::kCancelled) throw;
}

// Declared shapes let the engine choose better kernels, so this second model is only a fallback.
// It loads on a thread of its own, so that the deadline of one request cannot stop it for all.
const std::optional<Model>& Servable::ModelForAnyShapes() const {
  const auto load = [this]() -> std::optional<Model> {
    LoadOptions options = load_options_;
    options.any_shapes = true;
    try {
      return Model::LoadBytes(model_.Serialize(), options);
    } catch (const Error& error) {
      Log("{} version {} takes only its declared shapes: {}", name_, version_, error.what());
      return std::nullopt;
    }
  };
  std::call_once(any_shapes_once_, [&] { any_shapes_ = std::async(std::launch::async, load); });
  constexpr std::chrono::milliseconds kLook(5);
  while (any_shapes_.wait_for(kLook) != std::future_status::ready) Watch::Check();
  return any_shapes_.get();
}

}  // namespace vivace::server
