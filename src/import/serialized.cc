#include "import/serialized.h"

#include <libdeflate.h>

#include "base/byte_reader.h"
#include "formats/checksum.h"

namespace vivace {
namespace {

constexpr std::string_view kMagic = "\x89VIVACE\n";
constexpr uint32_t kVersion = 2;

uint32_t Checksum(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

template <typename T>
void Append(std::string& out, T number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

void AppendText(std::string& out, std::string_view text) {
  Append<uint64_t>(out, text.size());
  out += text;
}

void AppendTensor(std::string& out, const Tensor& tensor) {
  Append(out, static_cast<uint8_t>(tensor.dtype()));
  Append(out, static_cast<uint8_t>(tensor.rank()));
  for (const int64_t size : tensor.shape()) Append(out, size);
  if (tensor.dtype() == DType::kString) {
    for (const std::string_view text : tensor.values<std::string_view>()) AppendText(out, text);
  } else if (tensor.size() > 0) {
    out.append(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
  }
}

std::string_view ReadText(ByteReader& reader) { return reader.Take(reader.Read<uint64_t>()); }

Tensor ReadTensor(ByteReader& reader) {
  const auto code = reader.Read<uint8_t>();
  if (code >= kDTypeCount) Fail<FormatError>("it has a tensor of unknown type {}", code);
  const auto dtype = static_cast<DType>(code);
  Shape shape;
  for (int rank = reader.Read<uint8_t>(); rank > 0; --rank) shape.push_back(reader.Read<int64_t>());
  const int64_t count = ElementCount(shape);
  if (dtype != DType::kString) {
    return Blob::Borrow(reader.Take(count * SizeOf(dtype))).ReadTensor(0, dtype, shape);
  }
  std::vector<std::string_view> strings;
  while (std::ssize(strings) < count) strings.push_back(ReadText(reader));
  return Tensor::Of<std::string_view>(shape, strings);
}

}  // namespace

std::string Serialize(const Source& source) {
  size_t estimate = 1024;
  for (const Source::Part& part : source.parts) estimate += part.value.byte_size() + 256;
  std::string out(kMagic);
  out.reserve(estimate);
  Append<uint32_t>(out, source.precision.empty() ? 1 : 2);
  AppendText(out, source.format);
  if (!source.precision.empty()) AppendText(out, source.precision);
  Append<uint64_t>(out, source.parts.size());
  for (const Source::Part& part : source.parts) {
    AppendText(out, part.name);
    AppendTensor(out, part.Read());
  }
  Append(out, Checksum(out));
  return out;
}

bool IsSerialized(const Blob& blob) { return blob.Head(kMagic.size()) == kMagic; }

Source Deserialize(const Blob& blob) {
  const std::string bytes = blob.ReadAll();
  ByteReader reader(bytes, "the serialized model");
  reader.Skip(kMagic.size());
  const auto version = reader.Read<uint32_t>();
  if (version == 0 || version > kVersion) {
    Fail<UnsupportedError>(
        "it is a serialized model of version {}, and this vivace reads up to "
        "version {}. Upgrade vivace.",
        version, kVersion);
  }
  const std::string_view checked =
      std::string_view(bytes).substr(0, bytes.size() - sizeof(uint32_t));
  if (!ChecksumsMatch(Checksum(checked),
                      ByteReader(bytes.substr(checked.size()), "").Read<uint32_t>())) {
    Fail<FormatError>("the serialized model is damaged or cut short: its checksum does not match");
  }
  Source source{.format = std::string(ReadText(reader))};
  if (version >= 2) source.precision = ReadText(reader);
  for (auto count = reader.Read<uint64_t>(); count > 0; --count) {
    std::string name(ReadText(reader));
    source.Add(std::move(name), ReadTensor(reader));
  }
  return source;
}

}  // namespace vivace
