#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/models/catalog.h"
#include "server/models/watched_model.h"

namespace vivace::server {

// Loads the models, and watches their files and the config file. Thread-safe. A request keeps the
// version that it found alive, so a swap never disturbs one.
class Manager {
 public:
  // Returns once the first versions are live. Throws if some failed and none is.
  explicit Manager(const Options& options);
  ~Manager();

  std::shared_ptr<const Catalog> catalog() const;

  // Replaces the list of models, and waits for them. A bad entry leaves its model as it was, and
  // does not stop the others. Returns the first failure.
  Status Configure(const std::vector<ModelConfig>& configs);

 private:
  void Publish();
  void PollVersions();
  void PollConfigFile();
  void Repeat(double seconds, void (Manager::*poll)());

  const Options& options_;

  std::mutex models_mutex_;  // Held while loading.
  std::map<std::string, WatchedModel> models_;
  uint64_t config_fingerprint_ = 0;

  mutable std::mutex catalog_mutex_;
  std::shared_ptr<const Catalog> catalog_;

  std::mutex stop_mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::vector<std::thread> pollers_;
};

}  // namespace vivace::server
