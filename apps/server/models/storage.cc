#include "server/models/storage.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/fail.h"
#include "base/files.h"
#include "server/store/object_storage.h"

namespace vivace::server {
namespace {

namespace fs = std::filesystem;

bool IsModelFileName(std::string_view name) {
  constexpr std::string_view kExtensions[] = {".keras",  ".h5", ".hdf5",
                                              ".tflite", ".pb", ".vivace"};
  return !name.starts_with('.') && name != "fingerprint.pb" && name != "keras_metadata.pb" &&
         std::ranges::any_of(kExtensions, [&](auto end) { return name.ends_with(end); });
}

uint64_t FingerprintOfOne(const fs::path& path) {
  std::error_code ignored;  // A file that has gone gives other numbers, which is all that matters.
  return std::hash<std::string>()(
      fmt::format("{} {} {}", path.native(), fs::file_size(path, ignored),
                  fs::last_write_time(path, ignored).time_since_epoch().count()));
}

bool IsModel(const std::string& path) {
  return IsFile(path) ||
         IsModelFolder([&](const std::string& name) { return IsFile(path + "/" + name); });
}

class Folder final : public Storage {
 public:
  explicit Folder(std::string base_path) : base_(std::move(base_path)) {}

  Contents Look() override {
    Contents contents = {{}, IsModel(base_)};
    if (IsFile(base_)) return contents;
    for (const std::string& name : ListDirectory(base_)) {
      const std::string path = base_ + "/" + name;
      const std::optional<int64_t> number = VersionNumber(name);
      if (number && IsDirectory(path)) contents.versions[*number] = path;
    }
    return contents;
  }
  uint64_t FingerprintOf(const std::string& path) override { return Fingerprint(path); }
  LocalCopy Fetch(const std::string& path) override { return {path}; }

 private:
  std::string base_;
};

}  // namespace

std::unique_ptr<Storage> Storage::At(const std::string& base_path) {
  if (IsInObjectStore(base_path)) return ObjectStorage(base_path);
  return std::make_unique<Folder>(base_path);
}

std::optional<int64_t> VersionNumber(const std::string& folder_name) {
  int64_t number = 0;
  const auto [end, error] =
      std::from_chars(folder_name.data(), folder_name.data() + folder_name.size(), number);
  return error == std::errc() && *end == 0 && number >= 0 ? std::optional(number) : std::nullopt;
}

bool IsModelFolder(FunctionRef<bool(const std::string& name)> has) {
  return has("saved_model.pb") || has("saved_model.pbtxt") ||
         (has("config.json") && has("model.weights.h5")) || has("model.json");
}

std::string FindModel(const std::string& version_path, bool prefer_tflite) {
  const std::string tflite = version_path + "/model.tflite";
  if (prefer_tflite && IsFile(tflite)) return tflite;
  if (IsFile(version_path)) return version_path;
  std::vector<std::string> names = ListDirectory(version_path);
  std::erase_if(names, std::not_fn(IsModelFileName));
  // Keras's to_json is often saved as model.json too, beside a file that has the whole model.
  const auto has = [&](const std::string& name) {
    return IsFile(version_path + "/" + name) && (name != "model.json" || names.empty());
  };
  if (IsModelFolder(has)) return version_path;
  if (names.size() != 1) {
    Fail<FormatError>(
        "{} must hold a SavedModel, or one .keras, .h5, .tflite, .pb or .vivace file, but has {} "
        "of them",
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
