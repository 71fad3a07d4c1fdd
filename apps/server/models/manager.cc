#include "server/models/manager.h"

#include <algorithm>

#include "server/models/storage.h"

namespace vivace::server {
namespace {

// How long a model that is live waits for the others, before the ports open without them.
constexpr std::chrono::seconds kPatience(5);

// Gathers a status for each entry of a config. When its last owner lets go, it reports the first
// failure.
class Outcome {
 public:
  Outcome(size_t entries, Loader::Done done) : statuses_(entries), done_(std::move(done)) {}
  Outcome(const Outcome&) = delete;
  Outcome& operator=(const Outcome&) = delete;
  ~Outcome() {
    const auto failure = std::ranges::find_if_not(statuses_, &Status::ok);
    done_(failure == statuses_.end() ? Status() : *failure);
  }

  void Set(size_t entry, const Status& status) { statuses_[entry] = status; }

 private:
  std::vector<Status> statuses_;
  Loader::Done done_;
};

}  // namespace

Manager::Manager(const Options& options) : options_(options) {
  std::vector<ModelConfig> configs = {{options.model_name, LocalPath(options.model_base_path)}};
  uint64_t fingerprint = 0;
  if (!options.model_config_file.empty()) {
    fingerprint = Fingerprint(options.model_config_file);
    configs = ReadModelConfigs(options.model_config_file);
  }
  Configure(configs, [this](const Status& status) {
    std::unique_lock lock(mutex_);
    first_loads_ = status;
    Publish(std::move(lock));
  });
  if (!options.model_config_file.empty() && options.model_config_file_poll_wait_seconds > 0) {
    config_poller_ = std::thread(&Manager::PollConfigFile, this, fingerprint);
  }
}

Manager::~Manager() {
  Stop();
  if (config_poller_.joinable()) config_poller_.join();
  for (const auto& [name, slot] : models_) slot->loader.reset();
}

bool Manager::AwaitFirstLoads() {
  constexpr std::chrono::milliseconds kLookForSignal(20);
  Clock::time_point limit = Clock::time_point::max();
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, kLookForSignal, [&] { return first_loads_.has_value(); })) {
    if (StopSignalIsPending()) return false;
    if (catalog_->Has(VersionState::kAvailable)) limit = std::min(limit, Clock::now() + kPatience);
    if (Clock::now() >= limit) return true;
  }
  // A folder that is missing or empty is no failure: its first version may be on its way.
  const bool failed = catalog_->Has(VersionState::kEnd) || (models_.empty() && !first_loads_->ok());
  if (failed && !catalog_->Has(VersionState::kAvailable)) Fail<Error>("no model could be loaded");
  return true;
}

std::shared_ptr<const Catalog> Manager::catalog() const {
  const std::lock_guard lock(catalog_mutex_);
  return catalog_;
}

bool Manager::IsReady() const { return ready_; }

void Manager::ObserveReadiness(std::function<void(bool ready)> observer) {
  const std::lock_guard lock(mutex_);
  observer_ = std::move(observer);
  if (observer_) observer_(ready_);
}

void Manager::Configure(const std::vector<ModelConfig>& configs, Loader::Done done) {
  // These outlive the lock, since their destructors lead to calls that take it.
  const auto outcome = std::make_shared<Outcome>(configs.size(), std::move(done));
  std::vector<std::shared_ptr<Slot>> removed;

  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < configs.size(); ++i) {
    try {
      const Status& fault = configs[i].fault;
      if (!fault.ok()) throw StatusError(fault.code, fault.message);
      if (stopping_) Refuse(Code::kUnavailable, "The server is stopping.");
      LoaderFor(configs[i].name).Configure(configs[i], [outcome, i](const Status& status) {
        outcome->Set(i, status);
      });
    } catch (const std::exception& error) {
      LogLine(error.what());
      outcome->Set(i, CurrentStatus());
    }
  }
  if (stopping_) return;
  std::erase_if(models_, [&](const auto& model) {
    if (std::ranges::count(configs, model.first, &ModelConfig::name) > 0) return false;
    removed.push_back(model.second);
    model.second->loader->Stop();
    return true;
  });
  Publish(std::move(lock));
  removed.clear();
  ReleaseFreeMemory();
}

void Manager::Stop() {
  std::unique_lock lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  for (const auto& [name, slot] : models_) slot->loader->Stop();
  Publish(std::move(lock));
}

Loader& Manager::LoaderFor(const std::string& name) {
  if (!models_.contains(name)) {
    const auto slot = std::make_shared<Slot>();
    slot->loader = std::make_unique<Loader>(options_, [this, own = slot.get()](Catalog::Entry now) {
      std::unique_lock lock(mutex_);
      std::swap(own->entry, now);
      Publish(std::move(lock));
    });
    models_[name] = slot;
  }
  return *models_[name]->loader;
}

// The old catalog may be the last to hold a model, which is then freed outside the lock.
void Manager::Publish(std::unique_lock<std::mutex> lock) {
  Catalog next;
  for (const auto& [name, slot] : models_) next.models[name] = slot->entry;
  const bool ready = first_loads_ && !stopping_ && next.Has(VersionState::kAvailable);
  auto other = std::make_shared<const Catalog>(std::move(next));
  {
    const std::lock_guard swap_lock(catalog_mutex_);
    catalog_.swap(other);
  }
  if (ready != ready_ && observer_) observer_(ready);
  ready_ = ready;
  changed_.notify_all();
  lock.unlock();
}

void Manager::PollConfigFile(uint64_t fingerprint) {
  const std::string& path = options_.model_config_file;
  const std::chrono::duration<double> pause(
      std::min<double>(options_.model_config_file_poll_wait_seconds, INT32_MAX));
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, pause, [&] { return stopping_; })) {
    lock.unlock();
    try {
      const uint64_t now = Fingerprint(path);
      if (std::exchange(fingerprint, now) != now) {
        Configure(ReadModelConfigs(path), [](const Status&) {});  // Failures have been logged.
      }
    } catch (const Error& error) {
      Log("The config stays as it was: {}", error.what());
    }
    lock.lock();
  }
}

}  // namespace vivace::server
