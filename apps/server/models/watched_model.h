#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "server/models/catalog.h"
#include "server/models/storage.h"

namespace vivace::server {

// Keeps the versions of one model in step with its folder and its config. Not thread-safe. If a
// Watch cancels a load, the call throws CancelledError, and the next one starts that load again.
class WatchedModel {
 public:
  using Publish = std::function<void(Catalog::Entry entry)>;  // Told of each change.

  WatchedModel(const Options& options, Publish publish)
      : options_(options), publish_(std::move(publish)) {}

  // Loads what `config` wants at once, and moves its labels. Returns the first thing that failed.
  Status Configure(ModelConfig config);

  // Loads versions that are new or changed, once their files are as they were at the last poll.
  void Poll();

 private:
  struct Version {
    VersionState state;
    std::optional<uint64_t> seen;   // The fingerprint of its files at the last look.
    std::optional<uint64_t> tried;  // And at the last load, whether or not that worked.
    int64_t retries_left = 0;
    Clock::time_point retry_time;
  };

  void PublishChanges();
  StoredVersions FindVersions();
  Status Reconcile(bool at_once);
  void Refresh(Version& version, const std::string& path, bool at_once);
  void Load(Version& version, const std::string& path, uint64_t files);
  void UnloadAllBut(const std::set<int64_t>& wanted);
  Status MoveLabels();

  const Options& options_;
  Publish publish_;
  ModelConfig config_;
  std::unique_ptr<Storage> storage_;
  bool has_numbered_versions_ = false;  // Whether the base path has ever had any.
  Labels labels_;
  std::map<int64_t, Version, std::greater<>> versions_;
  StoredVersions last_stored_;
  std::string last_complaint_;
  bool changed_ = false;
};

}  // namespace vivace::server
