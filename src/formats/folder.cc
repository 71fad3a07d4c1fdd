#include "formats/folder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/files.h"
#include "formats/zip.h"

namespace vivace {
namespace {

bool StaysInside(std::string_view name) {
  const std::string path = fmt::format("/{}/", name);
  return path.find("/../") == std::string::npos && path.find("//") == std::string::npos &&
         path.find('\0') == std::string::npos;
}

std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace

Folder Folder::OfDirectory(std::string path, bool map) {
  Folder folder;
  folder.prefix_ = path.empty() ? "./" : path.ends_with('/') ? std::move(path) : path + '/';
  folder.home_ = folder.prefix_;
  folder.map_ = map;
  return folder;
}

Folder Folder::OfZip(Blob archive) {
  Folder folder;
  folder.zip_ = std::make_shared<Zip>(std::move(archive));
  return folder;
}

bool Folder::Has(std::string_view file) const {
  const std::string path = prefix_ + std::string(file);
  return StaysInside(file) && (zip_ ? zip_->members().contains(path) : IsFile(path));
}

Blob Folder::Open(std::string_view file) const {
  if (!Has(file)) Fail<FormatError>("the file {} is missing", Quote(file));
  const std::string path = prefix_ + std::string(file);
  if (zip_) return zip_->Open(path);
  return map_ ? Blob::MapFile(path) : Blob::OpenFile(path);
}

Blob Folder::OpenAsset(std::string_view file) const {
  if (zip_ || !Has(file)) return Open(file);
  const std::string real = RealPath(prefix_ + std::string(file));
  const bool inside = real.starts_with(RealPath(home_) + '/') ||
                      (!main_file_.empty() && real.starts_with(FolderOf(RealPath(main_file_))));
  if (!inside) {
    Fail<FormatError>("the asset {} is a link that leads out of the model's folder. Copy it in.",
                      Quote(file));
  }
  return Blob::OpenFile(real);
}

std::vector<std::string> Folder::List() const {
  if (!zip_) return IsDirectory(prefix_) ? ListDirectory(prefix_) : std::vector<std::string>();
  std::set<std::string> names;
  for (auto member = zip_->members().lower_bound(prefix_);
       member != zip_->members().end() && member->first.starts_with(prefix_); ++member) {
    const std::string rest = member->first.substr(prefix_.size());
    if (StaysInside(rest)) names.insert(rest.substr(0, rest.find('/')));
  }
  return {names.begin(), names.end()};
}

Folder Folder::Sub(std::string_view name) const {
  if (!StaysInside(name)) Fail<FormatError>("{} is not a name inside the model", Quote(name));
  Folder folder = *this;
  folder.prefix_ += fmt::format("{}/", name);
  return folder;
}

std::vector<std::string> Folder::Holders(std::string_view file) const {
  if (Has(file)) return {""};
  std::vector<std::string> holders;
  if (!zip_) {
    for (const std::string& name : List()) {
      if (Sub(name).Has(file)) holders.push_back(name + '/');
    }
    return holders;
  }
  const std::string ending = fmt::format("/{}", file);
  int64_t nearest = INT64_MAX;
  for (const auto& [path, member] : zip_->members()) {
    if (!path.starts_with(prefix_) || !path.ends_with(ending) || !StaysInside(path)) continue;
    const int64_t depth = std::ranges::count(path, '/');
    if (depth > nearest) continue;
    if (depth < std::exchange(nearest, depth)) holders.clear();
    holders.push_back(path.substr(prefix_.size(), path.size() - prefix_.size() - file.size()));
  }
  return holders;
}

std::optional<Folder> Folder::Holding(std::string_view file) const {
  const std::vector<std::string> holders = Holders(file);
  if (holders.size() != 1) return std::nullopt;
  Folder holder = *this;
  holder.prefix_ += holders[0];
  holder.main_file_ = holder.prefix_ + std::string(file);
  return holder;
}

}  // namespace vivace
