#include "server/models/loader.h"

#include <algorithm>

#include "vivace/watch.h"

namespace vivace::server {

Loader::Loader(const Options& options, WatchedModel::Publish publish)
    : options_(options), publish_(std::move(publish)), thread_([this] { Run(); }) {}

Loader::~Loader() {
  Stop();
  thread_.join();
}

void Loader::Configure(const ModelConfig& config, Done done) {
  const std::lock_guard lock(mutex_);
  if (config_ != config) interrupted_ = true;
  config_ = config;
  waiting_.push_back(std::move(done));
  wake_.notify_one();
}

void Loader::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  interrupted_ = true;
  wake_.notify_one();
}

void Loader::Run() {
  const double seconds = options_.file_system_poll_wait_seconds;
  const std::chrono::duration<double> pause(seconds > 0 ? std::min<double>(seconds, INT32_MAX)
                                                        : INT32_MAX);
  WatchedModel model(options_, publish_);
  const Watch watch([this] { return interrupted_.load(); });
  std::vector<Done> applying;
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait_for(lock, pause, [&] { return stopping_ || !waiting_.empty(); });
    std::ranges::move(std::exchange(waiting_, {}), std::back_inserter(applying));
    if (stopping_) break;
    if (!config_) continue;
    const ModelConfig config = *config_;
    interrupted_ = false;
    lock.unlock();
    try {
      if (applying.empty()) {
        model.Poll();
      } else {
        const Status status = model.Configure(config);
        for (const Done& done : std::exchange(applying, {})) done(status);
      }
    } catch (const CancelledError&) {
      // Those who are waiting hear how the next config went.
      Log("{}: loading was interrupted", config.name);
    }
    lock.lock();
  }
  lock.unlock();
  for (const Done& done : applying) {
    done(
        {Code::kAborted, fmt::format("Model {} was removed before it had loaded.", config_->name)});
  }
}

}  // namespace vivace::server
