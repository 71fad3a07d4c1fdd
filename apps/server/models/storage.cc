#include "server/models/storage.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/fail.h"
#include "base/files.h"

namespace vivace::server {
namespace {

namespace fs = std::filesystem;

bool IsModelFileName(std::string_view name) {
  constexpr std::string_view kExtensions[] = {".keras", ".h5", ".hdf5", ".tflite", ".pb"};
  return !name.starts_with('.') && name != "fingerprint.pb" && name != "keras_metadata.pb" &&
         std::ranges::any_of(kExtensions, [&](auto end) { return name.ends_with(end); });
}

uint64_t FingerprintOfOne(const fs::path& path) {
  std::error_code ignored;  // A file that has gone gives other numbers, which is all that matters.
  return std::hash<std::string>()(
      fmt::format("{} {} {}", path.native(), fs::file_size(path, ignored),
                  fs::last_write_time(path, ignored).time_since_epoch().count()));
}

}  // namespace

StoredVersions ListVersions(const std::string& base_path) {
  StoredVersions versions;
  if (IsFile(base_path)) return versions;
  for (const std::string& name : ListDirectory(base_path)) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    const std::string path = base_path + "/" + name;
    if (error == std::errc() && *end == 0 && number >= 0 && IsDirectory(path))
      versions[number] = path;
  }
  return versions;
}

bool IsModel(const std::string& path) {
  return IsFile(path) || IsFile(path + "/saved_model.pb") ||
         (IsFile(path + "/config.json") && IsFile(path + "/model.weights.h5"));
}

std::string FindModel(const std::string& version_path, bool prefer_tflite) {
  const std::string tflite = version_path + "/model.tflite";
  if (prefer_tflite && IsFile(tflite)) return tflite;
  if (IsModel(version_path)) return version_path;
  std::vector<std::string> names = ListDirectory(version_path);
  std::erase_if(names, std::not_fn(IsModelFileName));
  if (names.size() != 1) {
    Fail<FormatError>(
        "{} must hold a SavedModel, or one .keras, .h5, .tflite or .pb file, but has {} of them",
        version_path, names.size());
  }
  return version_path + "/" + names[0];
}

uint64_t Fingerprint(const std::string& path) {
  constexpr int kDeepest = 4;  // Links may lead in a circle.
  uint64_t sum = FingerprintOfOne(path);
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(path, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (entry.depth() >= kDeepest) entry.disable_recursion_pending();
    sum += FingerprintOfOne(entry->path());
  }
  return sum;
}

}  // namespace vivace::server
