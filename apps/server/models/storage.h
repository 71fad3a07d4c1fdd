#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/function_ref.h"

namespace vivace::server {

using StoredVersions = std::map<int64_t, std::string, std::greater<>>;

// Where a model's versions are kept: a folder, or an object store. For one thread.
class Storage {
 public:
  struct Contents {
    StoredVersions versions;  // The paths of the folders that are named by numbers, highest first.
    bool is_model = false;    // Whether the base path is a file, or itself a model's folder.
  };
  struct LocalCopy {
    std::string path;
    std::shared_ptr<const std::string> owner = {};  // The files last as long as this.
  };

  static std::unique_ptr<Storage> At(const std::string& base_path);
  virtual ~Storage() = default;

  virtual Contents Look() = 0;
  // These take the path of a version, or the base path.
  virtual uint64_t FingerprintOf(const std::string& path) = 0;
  virtual LocalCopy Fetch(const std::string& path) = 0;
};

std::optional<int64_t> VersionNumber(const std::string& folder_name);

// Whether a folder that has these files is a SavedModel, or an unpacked Keras or TensorFlow.js one.
bool IsModelFolder(FunctionRef<bool(const std::string& name)> has);

// What to load of a version: its folder, or the one model file in it. Throws FormatError.
std::string FindModel(const std::string& version_path, bool prefer_tflite);

// A number that changes when any file at or under `path` does.
uint64_t Fingerprint(const std::string& path);

}  // namespace vivace::server
