#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "server/models/catalog.h"
#include "server/models/loader.h"

namespace vivace::server {

// Loads the models, and watches their files and the config file. Thread-safe. A request keeps the
// version that it found alive, so a swap never disturbs one.
class Manager {
 public:
  explicit Manager(const Options& options);  // Starts the first loads.
  ~Manager();

  // Returns true once the first loads have ended, or one model has waited long enough for the
  // others; and false if a stop signal comes first. Throws if some failed and none is live.
  bool AwaitFirstLoads();

  std::shared_ptr<const Catalog> catalog() const;

  // Whether the first loads have ended, a model is live, and Stop has not been called.
  bool IsReady() const;
  // Tells `observer` that, now and after each change. It must not call the manager. Null ends this.
  void ObserveReadiness(std::function<void(bool ready)> observer);

  // Replaces the list of models. A bad entry leaves its model as it was, and does not stop the
  // others. Once they have loaded, `done` is told the first failure, on any thread.
  void Configure(const std::vector<ModelConfig>& configs, Loader::Done done);

  // Ends all loading. What is live stays so.
  void Stop();

 private:
  struct Slot {
    Catalog::Entry entry;
    std::unique_ptr<Loader> loader;
  };

  Loader& LoaderFor(const std::string& name);
  void Publish(std::unique_lock<std::mutex> lock);
  void PollConfigFile(uint64_t fingerprint);

  const Options& options_;

  mutable std::mutex catalog_mutex_;
  std::shared_ptr<const Catalog> catalog_ = std::make_shared<Catalog>();
  std::atomic<bool> ready_ = false;

  std::mutex mutex_;  // Never held while loading.
  std::condition_variable changed_;
  std::map<std::string, std::shared_ptr<Slot>> models_;
  std::optional<Status> first_loads_;
  std::function<void(bool)> observer_;
  bool stopping_ = false;
  std::thread config_poller_;
};

}  // namespace vivace::server
