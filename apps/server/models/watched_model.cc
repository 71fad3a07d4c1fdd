#include "server/models/watched_model.h"

#include <algorithm>

#include "server/rpc/warmup.h"

namespace vivace::server {

Status WatchedModel::Configure(ModelConfig config) {
  if (config.base_path != config_.base_path) {
    has_numbered_versions_ = false;
    storage_ = nullptr;
  }
  config_ = std::move(config);
  const Status loaded = Reconcile(true);
  const Status labelled = MoveLabels();
  if (!labelled.ok()) LogLine(labelled.message);
  PublishChanges();
  return loaded.ok() ? labelled : loaded;
}

void WatchedModel::Poll() {
  Reconcile(false);
  if (!changed_) return;
  MoveLabels();
  PublishChanges();
}

void WatchedModel::PublishChanges() {
  Catalog::Entry entry = {.labels = labels_};
  for (const auto& [number, version] : versions_) entry.versions.push_back(version.state);
  publish_(std::move(entry));
  changed_ = false;
  ReleaseFreeMemory();
}

// A base path may be a model itself. Beside numbered versions that is a stray file, and stays one
// while they are gone.
StoredVersions WatchedModel::FindVersions() {
  const std::string& base = config_.base_path;
  if (!storage_) storage_ = Storage::At(base);
  auto [numbered, is_model] = storage_->Look();
  if (!numbered.empty() && !std::exchange(has_numbered_versions_, true) && is_model) {
    Log("{}: the model in {} itself is ignored, since there are numbered versions", config_.name,
        base);
  }
  if (!has_numbered_versions_ && is_model) return {{1, base}};
  return numbered;
}

// Goes down from the highest version until enough are live, so an old one stands in for a bad one.
Status WatchedModel::Reconcile(bool at_once) try {
  const auto stored = FindVersions();
  Status first_failure;
  std::set<int64_t> live;
  std::set<int64_t> wanted;
  for (const auto& [number, path] : stored) {
    if (std::ssize(live) == config_.most_versions) break;
    if (config_.specific && std::ranges::count(*config_.specific, number) == 0) continue;
    Version& version = versions_[number];
    version.state.number = number;
    Refresh(version, path, at_once);
    wanted.insert(number);
    if (version.state.servable) live.insert(number);
    if (first_failure.ok()) first_failure = version.state.status;
  }
  // The folder may be in the middle of a sync. So what is live stays if nothing takes its place,
  // and is not missed until the list of versions stands still.
  const bool settled = std::exchange(last_stored_, stored) == stored || at_once;
  std::set<int64_t> kept = wanted;
  for (const auto& [number, version] : versions_) {
    const bool stays = live.empty() || (!settled && !stored.contains(number));
    if (version.state.servable && stays) kept.insert(number);
  }
  UnloadAllBut(kept);
  if (wanted.empty()) Refuse(Code::kNotFound, "{} has no version to serve", config_.base_path);
  last_complaint_.clear();
  return first_failure;
} catch (const CancelledError&) {
  throw;
} catch (const std::exception& error) {
  if (std::exchange(last_complaint_, error.what()) != error.what()) {
    Log("{}: {}", config_.name, error.what());
  }
  return CurrentStatus();
}

void WatchedModel::Refresh(Version& version, const std::string& path, bool at_once) {
  const uint64_t files = storage_->FingerprintOf(path);
  const bool settled = std::exchange(version.seen, files) == files || at_once;
  if (version.tried != files) {
    changed_ |= version.state.stage == VersionState::kLoading;
    if (!settled) return;
    version.retries_left = options_.max_num_load_retries;
  } else if (version.retries_left > 0 && Clock::now() >= version.retry_time) {
    --version.retries_left;
  } else {
    return;
  }
  if (!version.state.servable && version.tried != files) {
    version.state = {version.state.number, VersionState::kLoading};
  }
  PublishChanges();  // The load may take long.
  Load(version, path, files);
  changed_ = true;
  version.tried = files;
  version.retry_time =
      Clock::now() + std::chrono::microseconds(options_.load_retry_interval_micros);
}

void WatchedModel::Load(Version& version, const std::string& path, uint64_t files) {
  VersionState& state = version.state;
  try {
    const Storage::LocalCopy copy = storage_->Fetch(path);
    auto servable =
        std::make_shared<const Servable>(config_.name, state.number, copy.path, options_);
    ReplayWarmup(servable, copy.path, options_);
    if (storage_->FingerprintOf(path) != files)
      Fail<FormatError>("{} changed as it was read", path);
    state = {state.number, VersionState::kAvailable, {}, std::move(servable)};
    version.retries_left = 0;
    Log("{} version {} is live, from {}", config_.name, state.number, path);
  } catch (const std::exception& error) {
    const Status status = CurrentStatus();
    // An outage of the store is no fault of the version's, so the next poll tries it again.
    if (status.code == Code::kCancelled || status.code == Code::kUnavailable) throw;
    Log("{} version {} failed to load: {}", config_.name, state.number, error.what());
    if (state.servable) return;  // What was loaded from the earlier files goes on serving.
    state.stage = VersionState::kEnd;
    state.status = status;
    if (status.code == Code::kInvalidArgument) state.status.code = Code::kDataLoss;
  }
}

void WatchedModel::UnloadAllBut(const std::set<int64_t>& wanted) {
  constexpr int kRemembered = 32;  // Ended versions, for status requests.
  int ended = 0;
  for (auto next = versions_.begin(); next != versions_.end();) {
    const auto place = next++;
    if (wanted.contains(place->first)) continue;
    const VersionState& state = place->second.state;
    if (state.servable) Log("{} version {} is unloaded", config_.name, state.number);
    changed_ |= state.stage != VersionState::kEnd;
    place->second = {.state = {state.number, VersionState::kEnd, state.status}};
    if (++ended > kRemembered) versions_.erase(place);
  }
}

// A label that cannot move stays where it was.
Status WatchedModel::MoveLabels() {
  Status status;
  std::erase_if(labels_, [&](const auto& label) { return !config_.labels.contains(label.first); });
  for (const auto& [label, number] : config_.labels) {
    const auto version = versions_.find(number);
    const bool available = version != versions_.end() && version->second.state.servable;
    const bool moves = labels_.contains(label) && labels_[label] != number;
    if (available || (options_.allow_version_labels_for_unavailable_models && !moves)) {
      labels_[label] = number;
    } else {
      status = {Code::kFailedPrecondition,
                fmt::format("Label {} of model {} names version {}, which is not available",
                            Quote(label), config_.name, number)};
    }
  }
  return status;
}

}  // namespace vivace::server
