#include <cmath>
#include <set>

#include "base/byte_reader.h"
#include "base/convert.h"
#include "base/fail.h"
#include "base/limits.h"
#include "import/tfjs/import.h"

namespace vivace::tfjs {
namespace {

DType TypeNamed(const Json& name) {
  const std::optional<DType> dtype = DTypeNamed(name.AsString());
  if (!dtype) Fail<FormatError>("{} is not a type", name.Excerpt());
  return *dtype;
}

// A weight may run from one shard into the next.
Tensor JoinShards(const Json& paths, const std::optional<Folder>& around,
                  std::set<std::string>& seen) {
  std::vector<Blob> shards;
  uint64_t size = 0;
  for (const Json& path : paths.AsArray()) {
    const std::string name = path.AsString().substr(path.AsString().starts_with("./") ? 2 : 0);
    if (!seen.insert(name).second) Fail<FormatError>("it lists {} twice", Quote(name));
    if (!around || !around->Has(name)) {
      Fail<FormatError>(
          "{} is missing. Keep the weights beside the JSON file, or zip them together.",
          Quote(name));
    }
    size += shards.emplace_back(around->OpenAsset(name)).size();
  }
  Tensor bytes = Tensor::Uninitialized(DType::kUInt8, {static_cast<int64_t>(size)});
  for (std::byte* next = bytes.bytes(); const Blob& shard : shards) {
    shard.ReadInto(0, shard.size(), next);
    next += shard.size();
  }
  return bytes;
}

Tensor Take(ByteReader& reader, DType dtype, const Shape& shape) {
  const int64_t count = ElementCount(shape);
  if (dtype != DType::kString) {
    return Blob::Borrow(reader.Take(count * SizeOf(dtype))).ReadTensor(0, dtype, shape);
  }
  std::vector<std::string_view> strings;
  while (std::ssize(strings) < count) strings.push_back(reader.Take(reader.Read<uint32_t>()));
  return Tensor::Of<std::string_view>(shape, strings);
}

Tensor ReadWeight(const Json& entry, ByteReader& reader) {
  Shape shape;
  for (const Json& size : entry.At("shape").AsArray()) shape.push_back(size.AsInt());
  const DType dtype = TypeNamed(entry.At("dtype"));
  const Json& quantization = entry["quantization"];
  if (quantization.is_null()) return Take(reader, dtype, shape);
  const DType stored = TypeNamed(quantization.At("dtype"));
  if ((dtype != DType::kFloat32 && dtype != DType::kInt32) ||
      (stored != DType::kUInt8 && stored != DType::kUInt16 && stored != DType::kFloat16)) {
    Fail<FormatError>("{} cannot be quantized to {}", dtype, stored);
  }
  const Tensor values = Converted(Take(reader, stored, shape), DType::kFloat32);
  if (stored == DType::kFloat16) return Converted(values, dtype);
  const double scale = quantization.At("scale").AsDouble();
  const double least = quantization.At("min").AsDouble();
  for (float& x : values.values<float>()) {
    const double real = x * scale + least;
    x = static_cast<float>(dtype == DType::kInt32 ? std::floor(real + 0.5) : real);
  }
  return Converted(values, dtype);
}

}  // namespace

std::vector<Source::Part> ReadWeights(const Json& manifest, const std::optional<Folder>& around) {
  std::vector<Source::Part> weights;
  if (manifest.is_null()) return weights;
  std::set<std::string> seen;
  for (const Json& group : manifest.AsArray()) {
    const Tensor bytes = JoinShards(group.At("paths"), around, seen);
    ByteReader reader({reinterpret_cast<const char*>(bytes.bytes()), bytes.byte_size()},
                      "its shard");
    for (const Json& entry : group.At("weights").AsArray()) {
      CheckNodeCount(std::ssize(weights));
      const std::string& name = entry.At("name").AsString();
      try {
        weights.push_back({name, ReadWeight(entry, reader)});
      } catch (const Error&) {
        RethrowWithContext("weight " + Quote(name));
      }
    }
    // Line ends that a checkout has rewritten shift all that follows them.
    if (!reader.done()) {
      Fail<FormatError>("{} hold more bytes than the manifest lists", group["paths"].Excerpt());
    }
  }
  return weights;
}

}  // namespace vivace::tfjs
