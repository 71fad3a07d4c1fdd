#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/models/servable.h"

namespace vivace::server {

// Which version of which model a request is for. By default, the highest that is available.
struct ModelSpec {
  std::string name;
  std::optional<int64_t> version;
  std::optional<std::string> label;
};

struct VersionState {
  enum Stage : uint8_t { kLoading = 20, kAvailable = 30, kEnd = 50 };  // As they are on the wire.

  int64_t number = 0;
  Stage stage = kLoading;
  Status status;
  std::shared_ptr<const Servable> servable;  // If it is available.
};

// What is being served at one moment. The look-ups throw StatusError.
struct Catalog {
  struct Entry {
    std::vector<VersionState> versions;  // Highest first.
    Labels labels;
  };
  std::map<std::string, Entry, std::less<>> models;

  std::shared_ptr<const Servable> Find(const ModelSpec& spec) const;
  std::vector<VersionState> States(const ModelSpec& spec) const;
  bool Has(VersionState::Stage stage) const;
};

}  // namespace vivace::server
