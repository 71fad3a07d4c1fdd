#include "server/models/manager.h"

#include <algorithm>

#include "server/models/storage.h"

namespace vivace::server {

Manager::Manager(const Options& options) : options_(options) {
  std::vector<ModelConfig> configs = {{options.model_name, options.model_base_path}};
  if (!options.model_config_file.empty()) {
    config_fingerprint_ = Fingerprint(options.model_config_file);
    configs = ReadModelConfigs(options.model_config_file);
  }
  const Status status = Configure(configs);
  // A folder that is missing or empty is no failure: its first version may be on its way.
  const bool failed = catalog_->Has(VersionState::kEnd) || (models_.empty() && !status.ok());
  if (failed && !catalog_->Has(VersionState::kAvailable)) {
    Refuse(status.code, "no model could be loaded");
  }
  Repeat(options.file_system_poll_wait_seconds, &Manager::PollVersions);
  if (!options.model_config_file.empty()) {
    Repeat(options.model_config_file_poll_wait_seconds, &Manager::PollConfigFile);
  }
}

Manager::~Manager() {
  {
    const std::lock_guard lock(stop_mutex_);
    stopping_ = true;
  }
  stop_.notify_all();
  for (std::thread& poller : pollers_) poller.join();
}

std::shared_ptr<const Catalog> Manager::catalog() const {
  const std::lock_guard lock(catalog_mutex_);
  return catalog_;
}

Status Manager::Configure(const std::vector<ModelConfig>& configs) {
  const std::lock_guard lock(models_mutex_);
  Status first_failure;
  for (const ModelConfig& config : configs) {
    Status status = config.fault;
    if (status.ok()) {
      status = models_.try_emplace(config.name, options_).first->second.Configure(config);
    }
    // Failures to load have been logged where they happened.
    if (!config.fault.ok() || status.code == Code::kFailedPrecondition) LogLine(status.message);
    if (first_failure.ok()) first_failure = status;
  }
  std::erase_if(models_, [&](const auto& model) {
    return std::ranges::count(configs, model.first, &ModelConfig::name) == 0;
  });
  Publish();
  return first_failure;
}

void Manager::Publish() {
  Catalog next;
  for (const auto& [name, model] : models_) next.models[name] = model.Describe();
  auto other = std::make_shared<const Catalog>(std::move(next));
  {
    const std::lock_guard lock(catalog_mutex_);
    catalog_.swap(other);
  }
  other.reset();
  ReleaseFreeMemory();
}

void Manager::PollVersions() {
  const std::lock_guard lock(models_mutex_);
  for (auto& [name, model] : models_) {
    if (model.Poll()) Publish();
  }
}

void Manager::PollConfigFile() {
  const uint64_t fingerprint = Fingerprint(options_.model_config_file);
  if (std::exchange(config_fingerprint_, fingerprint) == fingerprint) return;
  try {
    Configure(ReadModelConfigs(options_.model_config_file));
  } catch (const Error& error) {
    Log("The config stays as it was: {}", error.what());
  }
}

void Manager::Repeat(double seconds, void (Manager::*poll)()) {
  if (seconds <= 0) return;
  const std::chrono::duration<double> pause(std::min<double>(seconds, INT32_MAX));
  pollers_.emplace_back([this, pause, poll] {
    std::unique_lock lock(stop_mutex_);
    while (!stop_.wait_for(lock, pause, [&] { return stopping_; })) {
      lock.unlock();
      (this->*poll)();
      lock.lock();
    }
  });
}

}  // namespace vivace::server
