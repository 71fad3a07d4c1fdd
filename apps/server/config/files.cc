#include "server/config/files.h"

#include <algorithm>

#include "base/blob.h"
#include "formats/text_proto.h"
#include "server/store/object_storage.h"

namespace vivace::server {
namespace {

// The fields of ModelServerConfig, ModelConfigList, ModelConfig and its version policy.
enum { kConfigList = 1, kConfigs = 1 };
enum { kName = 1, kBasePath = 2, kModelType = 3, kPlatform = 4, kPolicy = 7, kLabels = 8 };
enum { kLatest = 100, kAll = 101, kSpecific = 102 };

TextField Int(std::string_view name, int number) { return {name, number, TextField::kInt}; }
TextField String(std::string_view name, int number) { return {name, number, TextField::kString}; }
TextField Skipped(std::string_view name) { return {name, 0, TextField::kSkipped}; }
TextField Nested(std::string_view name, int number, std::vector<TextField> fields) {
  return {name, number, TextField::kMessage, std::move(fields)};
}

std::string EncodeFile(const std::string& path, const std::vector<TextField>& fields) try {
  return EncodeTextProto(Blob::OpenFile(path).ReadAll(), fields);
} catch (const FormatError&) {
  RethrowWithContext(path);
}

std::string FaultOf(Proto entry) {
  const std::string_view platform = entry.Text(kPlatform);
  if (entry.Text(kName).empty()) return "it has no name";
  if (!LocalPath(entry.Text(kBasePath)).starts_with('/') &&
      !IsInObjectStore(entry.Text(kBasePath))) {
    return fmt::format(
        "base_path must be an absolute path, or start with s3:// or gs://, but is {}",
        Quote(entry.Text(kBasePath)));
  }
  if (platform.empty() == (entry.Int(kModelType) == 0)) {
    return "it needs just one of model_platform and model_type";
  }
  if (platform != "tensorflow" && entry.Int(kModelType) != 1) {
    return "model_platform must be \"tensorflow\", whatever the model's format";
  }
  return {};
}

ModelConfig ModelConfigOf(Proto entry) {
  ModelConfig config = {std::string(entry.Text(kName)), LocalPath(entry.Text(kBasePath))};
  const Proto policy = entry.Message(kPolicy);
  config.most_versions = std::max<int64_t>(policy.Message(kLatest).Int(1), 1);
  if (policy.Has(kAll) || policy.Has(kSpecific)) config.most_versions = INT64_MAX;
  if (policy.Has(kSpecific)) config.specific = policy.Message(kSpecific).Ints(1);
  for (const Proto label : entry.Messages(kLabels)) {
    config.labels[std::string(label.Text(1))] = label.Int(2);
  }
  return config;
}

}  // namespace

std::string LocalPath(std::string_view base_path) {
  constexpr std::string_view kScheme = "file://";
  return std::string(base_path.substr(base_path.starts_with(kScheme) ? kScheme.size() : 0));
}

std::vector<ModelConfig> ModelConfigsOf(Proto server_config) {
  if (!server_config.Has(kConfigList)) Fail<FormatError>("the config has no model_config_list");
  std::vector<ModelConfig> configs;
  for (const Proto entry : server_config.Message(kConfigList).Messages(kConfigs)) {
    ModelConfig config = ModelConfigOf(entry);
    const bool repeated = std::ranges::count(configs, config.name, &ModelConfig::name) > 0;
    const std::string fault = repeated ? "it is listed twice" : FaultOf(entry);
    if (!fault.empty()) {
      config.fault = {Code::kInvalidArgument,
                      fmt::format("Bad config for model {}: {}", Quote(config.name), fault)};
    }
    configs.push_back(std::move(config));
  }
  return configs;
}

std::vector<ModelConfig> ReadModelConfigs(const std::string& path) {
  const std::vector<TextField> policy = {Nested("latest", kLatest, {Int("num_versions", 1)}),
                                         Nested("all", kAll, {}),
                                         Nested("specific", kSpecific, {Int("versions", 1)})};
  const std::vector<TextField> model = {
      String("name", kName),
      String("base_path", kBasePath),
      {"model_type", kModelType, TextField::kInt, {}, {"MODEL_TYPE_UNSPECIFIED", "TENSORFLOW"}},
      String("model_platform", kPlatform),
      Skipped("logging_config"),
      Nested("model_version_policy", kPolicy, policy),
      Nested("version_labels", kLabels, {String("key", 1), Int("value", 2)})};
  const TextField list =
      Nested("model_config_list", kConfigList, {Nested("config", kConfigs, model)});
  return ModelConfigsOf(Proto(EncodeFile(path, {list})));
}

BatchingConfig ReadBatchingConfig(const std::string& path) {
  enum { kMaxRows = 1, kTimeout = 2, kMaxBatches = 3, kMaxExecutedRows = 9 };
  const std::vector<TextField> value = {Int("value", 1)};
  const std::string bytes = EncodeFile(
      path,
      {Nested("max_batch_size", kMaxRows, value), Nested("batch_timeout_micros", kTimeout, value),
       Nested("max_enqueued_batches", kMaxBatches, value),
       Nested("max_execution_batch_size", kMaxExecutedRows, value), Skipped("num_batch_threads"),
       Skipped("thread_pool_name"), Skipped("enable_large_batch_splitting"),
       Skipped("allowed_batch_sizes"), Skipped("pad_variable_length_inputs")});
  const auto read = [&](int field, int64_t otherwise) {
    const Proto file(bytes);
    return file.Has(field) ? std::clamp<int64_t>(file.Message(field).Int(1), 0, INT32_MAX)
                           : otherwise;
  };
  const BatchingConfig usual;
  return {read(kMaxExecutedRows, read(kMaxRows, usual.max_rows)),
          std::chrono::microseconds(read(kTimeout, usual.timeout.count())),
          std::max<int64_t>(read(kMaxBatches, usual.max_waiting_batches), 1)};
}

std::string ReadMetricsPath(const std::string& path) {
  enum { kPrometheus = 1, kEnable = 1, kPath = 2 };
  const std::string bytes = EncodeFile(
      path,
      {Nested("prometheus_config", kPrometheus, {Int("enable", kEnable), String("path", kPath)})});
  const Proto config = Proto(bytes).Message(kPrometheus);
  if (config.Int(kEnable) == 0) return {};
  return std::string(config.Text(kPath).empty() ? "/monitoring/prometheus/metrics"
                                                : config.Text(kPath));
}

TlsConfig ReadTlsConfig(const std::string& path) {
  enum { kKey = 1, kCertificate = 2, kAuthority = 3, kVerify = 4 };
  const std::string bytes =
      EncodeFile(path, {String("server_key", kKey), String("server_cert", kCertificate),
                        String("custom_ca", kAuthority), Int("client_verify", kVerify)});
  const Proto config(bytes);
  return {std::string(config.Text(kKey)), std::string(config.Text(kCertificate)),
          std::string(config.Text(kAuthority)), config.Int(kVerify) != 0};
}

}  // namespace vivace::server
