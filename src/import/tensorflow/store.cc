#include "import/tensorflow/store.h"

namespace vivace::tensorflow {
namespace {

std::string TensorPart(std::string_view key) { return "variables/" + std::string(key); }

}  // namespace

Store::Store(Source& source, std::optional<Folder> folder, std::string checkpoint)
    : source_(source), folder_(std::move(folder)), prefix_(std::move(checkpoint)) {
  for (size_t i = 0; i < source.parts.size(); ++i) {
    places_[source.parts[i].name] = static_cast<int>(i);
  }
}

bool Store::HasTensor(std::string_view key) {
  return places_.contains(TensorPart(key)) || (folder_ && checkpoint().Has(key));
}

Tensor Store::ReadTensor(std::string_view key) {
  return Part(TensorPart(key), [&] { return checkpoint().Read(key); });
}

std::string_view Store::ReadAsset(std::string_view path) {
  // Graphs keep the paths that their files had when they were built, on any system.
  const std::string name = "assets/" + std::string(path.substr(path.find_last_of("/\\") + 1));
  return TextOf(Part(name, [&] {
    if (!folder_->Has(name))
      Fail<FormatError>("{} is missing. Copy the whole folder.", Quote(name));
    return BytesOf(folder_->OpenAsset(name));
  }));
}

Tensor Store::Part(const std::string& name, FunctionRef<Tensor()> read) {
  if (!places_.contains(name)) {
    if (!folder_) {
      Fail<FormatError>("it needs {}. Pass the SavedModel's folder, or a zip of it.", Quote(name));
    }
    const int place = source_.Add(name, read());
    places_[name] = place;
  }
  return source_.parts[places_[name]].value;
}

const Checkpoint& Store::checkpoint() {
  if (!checkpoint_) checkpoint_.emplace(folder_.value(), prefix_);
  return *checkpoint_;
}

Tensor BytesOf(const Blob& file) {
  return file.ReadTensor(0, DType::kUInt8, {static_cast<int64_t>(file.size())});
}

std::string_view TextOf(const Tensor& bytes) {
  return {reinterpret_cast<const char*>(bytes.data<uint8_t>()), bytes.byte_size()};
}

}  // namespace vivace::tensorflow
