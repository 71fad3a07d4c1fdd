#include "server/config/options.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <set>
#include <variant>

#include "base/cpu_quota.h"
#include "base/fail.h"
#include "base/files.h"
#include "server/process.h"
#include "server/store/object_storage.h"

namespace vivace::server {
namespace {

struct Flag {
  std::string_view name;
  std::variant<bool Options::*, int64_t Options::*, double Options::*, std::string Options::*>
      member;
  std::string_view help;
};

#define FLAG(name, help) \
  { #name, &Options::name, help }
constexpr Flag kFlags[] = {
    FLAG(host, "The address to listen on. With a MODEL it is 127.0.0.1."),
    FLAG(port, "The gRPC port, or 0 for none."),
    FLAG(rest_api_port, "The REST port, or 0 for none. With a MODEL or MODEL_NAME it is 8501."),
    FLAG(grpc_socket_path, "A UNIX socket for gRPC."),
    FLAG(grpc_channel_arguments, "Settings for gRPC, as key=value,key=value."),
    FLAG(ssl_config_file, "Turns on TLS for gRPC."),
    FLAG(allow_remote_reload, "Lets any gRPC client replace the list of models."),
    FLAG(monitoring_config_file, "Turns on Prometheus metrics."),
    FLAG(rest_api_enable_cors_support, "Lets pages from any origin call the server."),
    FLAG(enable_serialization_as_tensor_content, "Gives gRPC results as raw bytes."),
    FLAG(model_name, "With a MODEL it is the file's name, less the extension."),
    FLAG(model_base_path,
         "A folder, s3:// or gs:// path, with a numbered folder for each version."),
    FLAG(model_config_file, "A list of models, with their version policies and labels."),
    FLAG(model_config_file_poll_wait_seconds, "How often to read that list, or 0 for once."),
    FLAG(file_system_poll_wait_seconds, "How often to look for versions, or 0 for once."),
    FLAG(max_num_load_retries, "How often to retry a failed version whose files do not change."),
    FLAG(load_retry_interval_micros, "The time between those tries."),
    FLAG(saved_model_tags, "Unless it is serve, the tags that a SavedModel's graph must have."),
    FLAG(allow_version_labels_for_unavailable_models, "A new label may name any version."),
    FLAG(prefer_tflite_model, "Loads model.tflite where there is a SavedModel too."),
    FLAG(enable_model_warmup,
         "Runs a version on zeros, and its warm-up file, before it goes live."),
    FLAG(enable_signature_method_name_check, "Classify and regress need signatures of that kind."),
    FLAG(enable_batching, "Joins requests into batches. A result's last bits then depend on load."),
    FLAG(enable_per_model_batching_parameters, "Reads a version's batching_params.pbtxt."),
    FLAG(batching_parameters_file, "The size and timeout of batches."),
    FLAG(rest_api_num_threads, "The most threads for REST, or 0 for one on each CPU."),
    FLAG(grpc_max_threads, "The same, for gRPC."),
    FLAG(tensorflow_intra_op_parallelism, "The most threads for one request, or 0 for all."),
    FLAG(tensorflow_session_parallelism, "The same."),
    FLAG(precision, "Narrows every model's weights: float16, bfloat16, int8 or int4."),
    FLAG(seed, "Makes random models repeat their answers, or -1 to draw afresh."),
    FLAG(rest_api_timeout_in_ms, "How long a REST request may wait and run, or 0 for no limit."),
    FLAG(max_body_bytes, "The largest request, also once it is decompressed."),
    FLAG(max_held_bytes, "The most memory for all large requests, or 0 for ten of the largest."),
    FLAG(max_connections, "The most REST connections."),
    FLAG(max_queued_requests, "The most requests to one model that may wait for a worker."),
    FLAG(idle_timeout_seconds, "When a silent REST connection is closed."),
    FLAG(use_alts_credentials, "Must be false."),
    FLAG(version, "Prints the version."),
    FLAG(help, "Prints this."),
};
#undef FLAG

// The other flags of tensorflow_model_server.
constexpr std::string_view kIdleFlags[] = {
    "enable_grpc_healthcheck_service",
    "enable_profiler",
    "flush_filesystem_caches",
    "mixed_precision",
    "num_load_threads",
    "num_request_iterations_for_warmup",
    "num_tflite_interpreters_per_pool",
    "num_tflite_pools",
    "num_unload_threads",
    "per_process_gpu_memory_fraction",
    "platform_config_file",
    "remove_unused_fields_from_bundle_metagraph",
    "skip_initialize_tpu",
    "tensorflow_inter_op_parallelism",
    "tensorflow_session_config_file",
    "thread_pool_factory_config_file",
    "xla_cpu_compilation_enabled",
    "xla_gpu_compilation_enabled",
};

bool Parse(std::string_view text, std::string& value) {
  value = text;
  return true;
}

bool Parse(std::string_view text, bool& value) {
  std::string word(text);
  for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  value = word == "true" || word == "1";
  return value || word == "false" || word == "0";
}

template <typename Number>
bool Parse(std::string_view text, Number& value) {
  constexpr Number kLargest = 1e12;  // So that a time in any unit but seconds fits the clock.
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && std::abs(value) <= kLargest;
}

// Reads --name=value, --name value or, for a bool, --name. Returns the name.
std::string_view ReadFlag(std::span<const std::string_view>& rest, Options& options) {
  const std::string_view argument = rest[0].substr(2);
  rest = rest.subspan(1);
  const std::string_view name = argument.substr(0, argument.find('='));
  const Flag* flag = std::ranges::find(kFlags, name, &Flag::name);
  if (flag == std::end(kFlags)) return name;

  std::string_view text = "true";
  if (name.size() < argument.size()) {
    text = argument.substr(name.size() + 1);
  } else if (!std::holds_alternative<bool Options::*>(flag->member)) {
    if (rest.empty()) Fail<InputError>("--{} needs a value", name);
    text = rest[0];
    rest = rest.subspan(1);
  }
  if (!std::visit([&](auto member) { return Parse(text, options.*member); }, flag->member)) {
    Fail<InputError>("--{} cannot be {}", name, Quote(text));
  }
  return name;
}

// The MODEL among the arguments that are not flags, if any. TensorFlow Serving passes over such
// words, as in "--enable_batching true". So does this, if they are no files and it has a model.
std::string_view ChooseModel(std::span<const std::string_view> words, const Options& options) {
  const bool has_model = !options.model_base_path.empty() || !options.model_config_file.empty() ||
                         EnvironmentVariable("MODEL_NAME") ||
                         EnvironmentVariable("MODEL_BASE_PATH");
  std::string_view model;
  for (const std::string_view word : words) {
    if (has_model && !IsFile(std::string(word)) && !IsDirectory(std::string(word))) {
      Log("{} is neither a flag nor a file, and is ignored", Quote(word));
    } else if (!std::exchange(model, word).empty()) {
      Fail<InputError>("unexpected argument {}", Quote(word));
    }
  }
  return model;
}

// The defaults of `vivace serve MODEL`, or else those of TensorFlow Serving's Docker image.
void FillDefaults(std::string_view model, const std::set<std::string_view>& given,
                  Options& options) {
  const auto name = EnvironmentVariable("MODEL_NAME");
  const auto base = EnvironmentVariable("MODEL_BASE_PATH");
  if (model.empty() && !name && !base) return;
  if (!given.contains("rest_api_port")) options.rest_api_port = 8501;
  if (model.empty()) {
    if (!given.contains("model_name")) options.model_name = name.value_or("model");
    if (given.contains("model_base_path")) return;
    options.model_base_path = base.value_or("/models") + "/" + name.value_or("model");
    return;
  }
  if (given.contains("model_base_path") || given.contains("model_config_file")) {
    Fail<InputError>("give a MODEL or a flag that names one, not both");
  }
  const std::string path(model);
  if (!IsInObjectStore(path) && !IsFile(path) && !IsDirectory(path)) ThrowFileError(path, ENOENT);
  options.model_base_path = path;
  if (!given.contains("host")) options.host = "127.0.0.1";
  if (!given.contains("model_name")) {
    const auto whole = std::filesystem::absolute(path).lexically_normal();
    options.model_name = whole.has_filename() ? whole.stem() : whole.parent_path().filename();
  }
}

void Check(const Options& options) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) Fail<InputError>("{}", rule);
  };
  require(!options.model_base_path.empty() || !options.model_config_file.empty(),
          "give a MODEL, --model_base_path or --model_config_file. See --help");
  require(std::min(options.port, options.rest_api_port) >= 0 &&
              std::max(options.port, options.rest_api_port) <= UINT16_MAX,
          "a port must be from 0 to 65535");
  require(options.port != 0 || options.rest_api_port != 0 || !options.grpc_socket_path.empty(),
          "there is no port to listen on");
  require(options.enable_batching || options.batching_parameters_file.empty(),
          "--batching_parameters_file needs --enable_batching");
  require(options.max_body_bytes > 0 && options.max_connections > 0 &&
              options.max_queued_requests > 0 && options.idle_timeout_seconds > 0,
          "limits and timeouts must be positive");
  require(!options.use_alts_credentials, "ALTS is not supported: use --ssl_config_file");
}

}  // namespace

Options ParseOptions(std::span<const std::string_view> arguments) {
  Options options;
  std::set<std::string_view> given;
  std::vector<std::string_view> words;
  while (!arguments.empty()) {
    if (arguments[0].starts_with("--")) {
      given.insert(ReadFlag(arguments, options));
      continue;
    }
    words.push_back(arguments[0]);
    arguments = arguments.subspan(1);
  }
  if (options.help || options.version) return options;

  for (const std::string_view name : given) {
    if (std::ranges::count(kFlags, name, &Flag::name) > 0) continue;
    const bool known = std::ranges::count(kIdleFlags, name) > 0;
    Log("--{} {}", name, known ? "has no effect here" : "is unknown, and ignored");
  }
  FillDefaults(ChooseModel(words, options), given, options);
  if (options.port != 0 && options.rest_api_port == options.port) {
    Log("REST is off, since --rest_api_port is the same as --port");
    options.rest_api_port = 0;
  }
  Check(options);
  return options;
}

std::string Usage() {
  std::string text =
      "Usage: vivace-server [MODEL] [--flag=value]...\n\n"
      "Serves models over TensorFlow Serving's REST and gRPC interfaces, and takes all of its\n"
      "flags. MODEL is a model in any format that vivace reads, or a folder of versions.\n\n";
  const Options usual;
  for (const Flag& flag : kFlags) {
    const auto value = [&](auto member) { return fmt::format("{}", usual.*member); };
    text +=
        fmt::format("  --{}={}\n      {}\n", flag.name, std::visit(value, flag.member), flag.help);
  }
  return text;
}

std::optional<std::chrono::milliseconds> RequestTimeout(const Options& options) {
  if (options.rest_api_timeout_in_ms <= 0) return std::nullopt;
  return std::chrono::milliseconds(std::min<int64_t>(options.rest_api_timeout_in_ms, INT32_MAX));
}

std::chrono::milliseconds TransferTimeout(const Options& options) {
  constexpr std::chrono::milliseconds kShortest(30'000);
  return std::max(RequestTimeout(options).value_or(kShortest), kShortest);
}

int IoThreads(int64_t flag) {
  return static_cast<int>(std::min<int64_t>(UsableCpus(), flag > 0 ? flag : INT64_MAX));
}

}  // namespace vivace::server
