#include "formats/npy.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "formats/npy_types.h"
#include "formats/zip.h"

namespace vivace {
namespace {

// The header is a Python dict. This gives the text after one of its keys.
std::string_view After(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos) Fail<FormatError>("its .npy header has no {}", key);
  return header.substr(start);
}

Shape ParseShape(std::string_view text) {
  Shape shape;
  text = text.substr(0, text.find(')'));
  for (size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), size);
    if (error != std::errc() || size < 0) Fail<FormatError>("its shape is {}", Quote(text));
    shape.push_back(size);
    at = end - text.data();
  }
  return shape;
}

Blob InCOrder(const Blob& data, const Shape& shape, size_t item_size) {
  const std::string from = data.ReadAll();
  const Tensor to = Tensor::Uninitialized(DType::kUInt8, {std::ssize(from)});
  for (int64_t i = 0, count = ElementCount(shape); i < count; ++i) {
    int64_t rest = i;
    int64_t place = 0;
    for (const int64_t size : shape) {
      place = place * size + rest % size;
      rest /= size;
    }
    std::memcpy(to.bytes() + place * item_size, from.data() + i * item_size, item_size);
  }
  return Blob::Share(to);
}

std::string Utf32ToUtf8(std::string_view item) {
  std::string text;
  for (ByteReader reader(item, "a string"); !reader.done();) {
    const auto code = reader.Read<int32_t>();
    if (!utf8proc_codepoint_valid(code)) Fail<FormatError>("a string has the code {:#x}", code);
    std::array<utf8proc_uint8_t, 4> bytes;
    text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
  }
  return text;
}

}  // namespace

NpyArray::NpyArray(const Blob& file) {
  const std::string start = file.Head(12);
  if (!start.starts_with(kNpyMagic)) Fail<FormatError>("it is not a .npy file");
  ByteReader reader(start, "the .npy header");
  reader.Skip(kNpyMagic.size());
  const auto major = static_cast<uint8_t>(reader.Read<uint16_t>());
  const uint64_t header_size = reader.ReadUnsigned(major == 1 ? 2 : 4);
  const std::string header = file.Read(reader.position(), header_size);

  const std::string_view type = After(header, "descr");
  if (type[0] == '[') Fail<UnsupportedError>("it holds records. Save each field as an array.");
  ParseType(type.substr(1, type.find(type[0], 1) - 1));
  shape_ = ParseShape(After(header, "shape"));

  const uint64_t offset = reader.position() + header_size;
  const auto count = static_cast<uint64_t>(ElementCount(shape_));
  if (count > (file.size() - offset) / item_size_) {
    Fail<FormatError>("it is too short for its shape, {}", shape_);
  }
  data_ = file.Slice(offset, count * item_size_);
  if (After(header, "fortran_order")[0] == 'T') data_ = InCOrder(data_, shape_, item_size_);
}

void NpyArray::ParseType(std::string_view type) {
  big_endian_ = type.starts_with('>');
  const std::string_view code = type.substr(std::min<size_t>(1, type.size()));
  if (code.starts_with('O')) {
    Fail<UnsupportedError>("it holds pickled objects. Save x.astype(str), or numbers, instead.");
  }
  uint32_t length = 0;
  if (code.starts_with('S') || code.starts_with('U')) {
    std::from_chars(code.data() + 1, code.data() + code.size(), length);
    unicode_ = code[0] == 'U';
    dtype_ = DType::kString;
    item_size_ = size_t{length} * (unicode_ ? 4 : 1);
  } else if (const auto* found = std::ranges::find(kNpyTypes, code, &NpyType::code);
             found != std::end(kNpyTypes)) {
    dtype_ = found->dtype;
    item_size_ = SizeOf(dtype_);
  }
  if (item_size_ == 0) Fail<UnsupportedError>("its dtype, {}, is not one of a model", Quote(type));
}

Tensor NpyArray::Read() const { return Decode(0, shape_); }

Tensor NpyArray::ReadRows(int64_t first, int64_t count) const {
  Shape shape = shape_;
  shape[0] = count;
  return Decode(first * ElementCount(shape.From(1)) * item_size_, shape);
}

Tensor NpyArray::Decode(uint64_t offset, const Shape& shape) const {
  std::string bytes = data_.Read(offset, ElementCount(shape) * item_size_);
  if (big_endian_) {
    const size_t word = unicode_ || dtype_ == DType::kComplex64 ? 4 : item_size_;
    for (size_t at = 0; at < bytes.size(); at += word) std::reverse(&bytes[at], &bytes[at] + word);
  }
  if (dtype_ == DType::kBool) {
    for (char& byte : bytes) byte = static_cast<char>(byte != 0);
  }
  if (dtype_ != DType::kString) return Tensor::CopyOf({dtype_, shape, bytes.data()});

  std::vector<std::string> strings;
  for (size_t at = 0; at < bytes.size(); at += item_size_) {
    const std::string_view item(&bytes[at], item_size_);
    std::string& text = strings.emplace_back(unicode_ ? Utf32ToUtf8(item) : std::string(item));
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return Tensor::OfStrings(shape, strings);
}

std::map<std::string, NpyArray> ReadNpz(const Blob& file) {
  const Zip archive(file);
  std::map<std::string, NpyArray> arrays;
  for (const auto& [name, member] : archive.members()) {
    if (!name.ends_with(".npy")) continue;
    try {
      arrays.emplace(name.substr(0, name.size() - 4), NpyArray(archive.Open(name)));
    } catch (const Error&) {
      RethrowWithContext(Quote(name));
    }
  }
  return arrays;
}

}  // namespace vivace
