#include "server/store/object_storage.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "server/status.h"
#include "server/store/bucket.h"

namespace vivace::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSchemeSize = 5;

std::shared_ptr<const std::string> TemporaryFolder() {
  std::string path = fs::temp_directory_path() / "vivace-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) ThrowFileError(path, errno);
  return {new std::string(path), [](const std::string* folder) {
            std::error_code ignored;
            fs::remove_all(*std::unique_ptr<const std::string>(folder), ignored);
          }};
}

class BucketStorage final : public Storage {
 public:
  explicit BucketStorage(const std::string& base_path)
      : base_(base_path.substr(0, base_path.find_last_not_of('/') + 1)),
        root_size_(std::min(base_.find('/', kSchemeSize), base_.size())),
        bucket_((base_.starts_with("s3") ? AmazonS3 : GoogleCloudStorage)(
            base_path.substr(kSchemeSize, root_size_ - kSchemeSize))) {}

  Contents Look() override {
    const std::string prefix = PrefixOf(base_);
    const Listing listing = bucket_.List(prefix, true);
    Contents contents;
    for (const std::string& folder : listing.folders) {
      if (!folder.starts_with(prefix) || !folder.ends_with('/') || folder == prefix) continue;
      const std::string name = folder.substr(prefix.size(), folder.size() - prefix.size() - 1);
      if (const auto number = VersionNumber(name)) contents.versions[*number] = base_ + "/" + name;
    }
    const auto has = [&](const std::string& name) {
      return std::ranges::count(listing.objects, prefix + name, &StoredObject::key) > 0;
    };
    contents.is_model = IsModelFolder(has) ||
                        (listing.folders.empty() && listing.objects.empty() && !BaseFile().empty());
    return contents;
  }

  uint64_t FingerprintOf(const std::string& path) override {
    std::string all;
    for (const StoredObject& file : FilesOf(path))
      all += fmt::format("{} {} {}\n", file.key, file.size, file.etag);
    return std::hash<std::string>()(all);
  }

  LocalCopy Fetch(const std::string& path) override {
    const std::string prefix = PrefixOf(path);
    LocalCopy copy = {{}, TemporaryFolder()};
    copy.path = *copy.owner;
    for (const StoredObject& file : FilesOf(path)) {
      const std::string name = file.key.starts_with(prefix) ? file.key.substr(prefix.size())
                                                            : path.substr(path.rfind('/') + 1);
      if (!StaysInFolder(name)) Fail<FormatError>("{} is no name for a file", Quote(file.key));
      const fs::path target = fs::path(*copy.owner) / name;
      fs::create_directories(target.parent_path());
      bucket_.Download(file, target);
      if (file.key + "/" == prefix) copy.path = target;
    }
    return copy;
  }

 private:
  std::string PrefixOf(const std::string& path) const {
    return path.size() > root_size_ ? path.substr(root_size_ + 1) + "/" : "";
  }

  // Those under a path, or else the one that it names. A tool that makes a folder leaves an empty
  // object in its place.
  std::vector<StoredObject> FilesOf(const std::string& path) {
    const std::string prefix = PrefixOf(path);
    std::vector<StoredObject> files = bucket_.List(prefix, false).objects;
    std::erase_if(files, [&](const auto& file) {
      return !file.key.starts_with(prefix) || file.key.ends_with('/');
    });
    return files.empty() && path == base_ ? BaseFile() : files;
  }

  std::vector<StoredObject> BaseFile() {
    if (base_.size() == root_size_) return {};
    const std::string key = base_.substr(root_size_ + 1);
    std::vector<StoredObject> files = bucket_.List(key, true).objects;
    std::erase_if(files, [&](const auto& file) { return file.key != key || file.size == 0; });
    return files;
  }

  std::string base_;
  size_t root_size_;  // Of the scheme and the bucket.
  Bucket bucket_;
};

}  // namespace

bool IsInObjectStore(std::string_view base_path) {
  return (base_path.starts_with("s3://") || base_path.starts_with("gs://")) &&
         base_path.size() > kSchemeSize && base_path[kSchemeSize] != '/';
}

std::unique_ptr<Storage> ObjectStorage(const std::string& base_path) {
  return std::make_unique<BucketStorage>(base_path);
}

}  // namespace vivace::server
