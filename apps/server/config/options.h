#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace vivace::server {

// The command line. A member is named as its flag is, and Usage describes it.
struct Options {
  std::string host = "0.0.0.0";
  int64_t port = 8500;
  int64_t rest_api_port = 0;
  std::string grpc_socket_path;
  std::string grpc_channel_arguments;
  std::string ssl_config_file;
  bool allow_remote_reload = false;
  std::string monitoring_config_file;
  bool rest_api_enable_cors_support = false;
  bool enable_serialization_as_tensor_content = false;

  std::string model_name = "default";
  std::string model_base_path;
  std::string model_config_file;
  double model_config_file_poll_wait_seconds = 0;
  double file_system_poll_wait_seconds = 1;
  int64_t max_num_load_retries = 5;
  int64_t load_retry_interval_micros = 60'000'000;
  std::string saved_model_tags = "serve";
  bool allow_version_labels_for_unavailable_models = false;
  bool prefer_tflite_model = false;
  bool enable_model_warmup = true;
  bool enable_signature_method_name_check = false;

  bool enable_batching = false;
  bool enable_per_model_batching_parameters = false;
  std::string batching_parameters_file;
  int64_t rest_api_num_threads = 0;
  int64_t grpc_max_threads = 0;
  int64_t tensorflow_session_parallelism = 0;
  int64_t tensorflow_intra_op_parallelism = 0;
  std::string precision;
  int64_t seed = -1;

  int64_t rest_api_timeout_in_ms = 30'000;
  int64_t max_body_bytes = 100 << 20;
  int64_t max_held_bytes = 0;
  int64_t max_connections = 10'000;
  int64_t max_queued_requests = 1024;
  double idle_timeout_seconds = 75;

  bool use_alts_credentials = false;
  bool version = false;
  bool help = false;
};

// Also reads MODEL_NAME and MODEL_BASE_PATH. Logs the flags that have no effect. Throws InputError.
Options ParseOptions(std::span<const std::string_view> arguments);

std::string Usage();

// How long a REST request may wait and run, if there is a limit.
std::optional<std::chrono::milliseconds> RequestTimeout(const Options& options);
// How long the sending of a request or a reply may take, and the last gRPC calls at shutdown.
std::chrono::milliseconds TransferTimeout(const Options& options);

// The threads for one protocol, given its flag. They never block, so more than the CPUs is waste.
int IoThreads(int64_t flag);

}  // namespace vivace::server
