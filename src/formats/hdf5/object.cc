#include "formats/hdf5/object.h"

#include <utility>

#include "base/fail.h"
#include "formats/hdf5/dataset.h"
#include "formats/hdf5/members.h"

namespace vivace::hdf5 {

struct Object::Contents {
  Contents(const File& in, uint64_t at, std::string name)
      : file(in),
        address(at),
        path(std::move(name)),
        header(file, address),
        links(ReadLinks(file, header)) {}

  std::string PathOf(std::string_view member) const {
    return path.empty() ? std::string(member) : fmt::format("{}/{}", path, member);
  }

  Object Follow(const Links::value_type& link) const {
    try {
      if (link.second == kNoAddress) Fail<UnsupportedError>("soft and external links are not read");
      return Object(std::make_shared<Contents>(file, link.second, PathOf(link.first)));
    } catch (const Error&) {
      RethrowWithContext(Quote(PathOf(link.first)));
    }
  }

  File file;
  uint64_t address;
  std::string path;
  Header header;
  Links links;
};

bool IsHdf5(const Blob& blob) { return File::FindSuperblock(blob).has_value(); }

Object Object::Root(const Blob& blob) {
  const File file = File::Open(blob);
  return Object(std::make_shared<Contents>(file, file.root, ""));
}

const std::string& Object::path() const { return contents_->path; }

bool Object::is_dataset() const { return contents_->header.Find(MessageType::kLayout).has_value(); }

std::vector<std::string> Object::Names() const {
  std::vector<std::string> names;
  for (const auto& link : contents_->links) names.push_back(link.first);
  return names;
}

std::optional<Object> Object::Find(std::string_view path) const {
  Object object = *this;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (name.empty()) continue;
    const auto link = object.contents_->links.find(name);
    if (link == object.contents_->links.end()) return std::nullopt;
    object = object.contents_->Follow(*link);
  }
  return object;
}

Object Object::Open(std::string_view path) const {
  std::optional<Object> object = Find(path);
  if (!object) Fail<FormatError>("the HDF5 file has no {}", Quote(contents_->PathOf(path)));
  return std::move(*object);
}

std::vector<Object> Object::Descendants() const {
  constexpr size_t kLongestPath = 8192;  // Or a chain of groups would take quadratic memory.
  std::vector<Object> found;
  Walk walk(contents_->file);
  for (std::vector<Object> groups = {*this}; !groups.empty();) {
    const std::shared_ptr<const Contents> group = groups.back().contents_;
    groups.pop_back();
    walk.Visit(group->address, group->links.size());
    if (group->path.size() > kLongestPath) ThrowDamaged("its groups nest too deeply");
    for (const auto& link : group->links) {
      found.push_back(group->Follow(link));
      if (!found.back().is_dataset()) groups.push_back(found.back());
    }
  }
  return found;
}

Tensor Object::Read() const {
  try {
    return ReadDataset(contents_->file, contents_->header);
  } catch (const Error&) {
    RethrowWithContext(Quote(path()));
  }
}

std::optional<Tensor> Object::Attribute(std::string_view name) const {
  try {
    return ReadAttribute(contents_->file, contents_->header, name);
  } catch (const Error&) {
    RethrowWithContext("attribute " + Quote(contents_->PathOf(name)));
  }
}

}  // namespace vivace::hdf5
