#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace vivace::server {

// The paths of a model's versions, highest first: the folders in `base_path` that are named by
// numbers. If `base_path` is itself a model, that is version 1. Throws FileError.
std::map<int64_t, std::string, std::greater<>> ListVersions(const std::string& base_path);

// What to load of a version: its folder, or the one model file in it. Throws FormatError.
std::string FindModel(const std::string& version_path, bool prefer_tflite);

// A number that changes when any file at or under `path` does.
uint64_t Fingerprint(const std::string& path);

}  // namespace vivace::server
