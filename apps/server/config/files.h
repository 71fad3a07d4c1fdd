#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/protobuf.h"
#include "server/status.h"

namespace vivace::server {

// TensorFlow Serving's config files. The readers throw FileError and FormatError.

using Labels = std::map<std::string, int64_t, std::less<>>;

struct ModelConfig {
  std::string name;
  std::string base_path;
  int64_t most_versions = 1;                     // The highest that load are served.
  std::optional<std::vector<int64_t>> specific;  // If given, no others are.
  Labels labels;
  Status fault;  // Why this entry cannot be used, if so.

  friend bool operator==(const ModelConfig&, const ModelConfig&) = default;
};
// A base path without the "file://" that it may start with.
std::string LocalPath(std::string_view base_path);
std::vector<ModelConfig> ModelConfigsOf(Proto server_config);
std::vector<ModelConfig> ReadModelConfigs(const std::string& path);

struct BatchingConfig {
  int64_t max_rows = 1000;
  std::chrono::microseconds timeout{0};
  int64_t max_waiting_batches = 10;
};
BatchingConfig ReadBatchingConfig(const std::string& path);

// The URL path of the Prometheus metrics, or nothing if they are off.
std::string ReadMetricsPath(const std::string& path);

struct TlsConfig {
  std::string key;
  std::string certificate;
  std::string authority;
  bool verify_clients = false;
};
TlsConfig ReadTlsConfig(const std::string& path);

}  // namespace vivace::server
