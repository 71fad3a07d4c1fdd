#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "server/models/watched_model.h"

namespace vivace::server {

// A thread that polls and loads one model, so that no model waits for another. Thread-safe.
class Loader {
 public:
  using Done = std::function<void(const Status& status)>;

  // `publish` is called on the thread, whenever the model's versions or labels change.
  Loader(const Options& options, WatchedModel::Publish publish);
  ~Loader();  // Stops, and waits for that.

  // Returns at once, and later tells `done` how the loads went. A config that differs from the last
  // interrupts the load that is under way.
  void Configure(const ModelConfig& config, Done done);

  // Interrupts the load that is under way, and starts no other.
  void Stop();

 private:
  void Run();

  const Options& options_;
  const WatchedModel::Publish publish_;
  std::atomic<bool> interrupted_ = false;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<ModelConfig> config_;
  std::vector<Done> waiting_;  // For `config_` to be applied.
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace vivace::server
