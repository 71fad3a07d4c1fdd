#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "server/models/catalog.h"

namespace vivace::server {

// Keeps the versions of one model in step with its folder and its config. Not thread-safe.
class WatchedModel {
 public:
  explicit WatchedModel(const Options& options) : options_(options) {}

  // Loads what `config` wants at once, and moves its labels. Returns the first thing that failed.
  Status Configure(ModelConfig config);

  // Loads versions that are new or changed, once their files are as they were at the last poll.
  // Returns whether anything changed.
  bool Poll();

  Catalog::Entry Describe() const;

 private:
  struct Version {
    VersionState state;
    std::optional<uint64_t> seen;   // The fingerprint of its files at the last look.
    std::optional<uint64_t> tried;  // And at the last load, whether or not that worked.
    int64_t retries_left = 0;
    Clock::time_point retry_time;
  };

  Status Reconcile(bool at_once);
  void Refresh(Version& version, const std::string& path, bool at_once);
  void Load(Version& version, const std::string& path);
  void UnloadAllBut(const std::set<int64_t>& wanted);
  Status MoveLabels();

  const Options& options_;
  ModelConfig config_;
  Labels labels_;
  std::map<int64_t, Version, std::greater<>> versions_;
  std::string last_complaint_;
  bool changed_ = false;
};

}  // namespace vivace::server
