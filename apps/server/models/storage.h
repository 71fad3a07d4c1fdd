#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace vivace::server {

using StoredVersions = std::map<int64_t, std::string, std::greater<>>;

// The paths of the folders in `base_path` that are named by numbers, highest first. Throws
// FileError.
StoredVersions ListVersions(const std::string& base_path);

// Whether this is a file, or the folder of a SavedModel or of an unpacked Keras model.
bool IsModel(const std::string& path);

// What to load of a version: its folder, or the one model file in it. Throws FormatError.
std::string FindModel(const std::string& version_path, bool prefer_tflite);

// A number that changes when any file at or under `path` does.
uint64_t Fingerprint(const std::string& path);

}  // namespace vivace::server
