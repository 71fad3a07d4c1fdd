#include "formats/zip.h"

#include <libdeflate.h>

#include <algorithm>
#include <utility>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/limits.h"
#include "formats/checksum.h"
#include "formats/inflate.h"

namespace vivace {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEndRecord = "PK\5\6";
constexpr std::string_view kEndRecord64 = "PK\6\6";
constexpr std::string_view kLocator64 = "PK\6\7";

void Expect(ByteReader& reader, std::string_view signature) {
  if (reader.Take(signature.size()) != signature) Fail<FormatError>("the zip archive is damaged");
}

std::string ReadDirectory64(const Blob& archive, uint64_t end_record_offset) {
  const std::string record = archive.Read(end_record_offset, 56);
  ByteReader reader(record, "the zip archive's end record");
  Expect(reader, kEndRecord64);
  reader.Seek(40);
  const auto size = reader.Read<uint64_t>();
  return archive.Read(reader.Read<uint64_t>(), size);
}

// The end record comes last but for a comment, and the 64-bit locator just before it.
std::string ReadDirectory(const Blob& archive) {
  constexpr size_t kEndSize = 22;
  constexpr size_t kLocatorSize = 20;
  const uint64_t length = std::min<uint64_t>(archive.size(), kLocatorSize + kEndSize + UINT16_MAX);
  const std::string tail = archive.Read(archive.size() - length, length);
  const size_t end = tail.rfind(kEndRecord, std::max(tail.size(), kEndSize) - kEndSize);
  if (end == std::string::npos) {
    Fail<FormatError>("the zip archive has no directory, so it was probably cut short");
  }
  ByteReader reader(tail, "the zip archive's end record");
  if (end >= kLocatorSize && tail.compare(end - kLocatorSize, 4, kLocator64) == 0) {
    reader.Seek(end - kLocatorSize + 8);
    return ReadDirectory64(archive, reader.Read<uint64_t>());
  }
  reader.Seek(end + 12);
  const auto size = reader.Read<uint32_t>();
  return archive.Read(reader.Read<uint32_t>(), size);
}

// A field that is too small for its value is all ones, and the value is among the extra fields.
void Widen(std::string_view extra_fields, Zip::Member& member) {
  constexpr uint16_t kZip64 = 1;
  ByteReader fields(extra_fields, "a zip entry");
  while (fields.remaining() >= 4) {
    const auto id = fields.Read<uint16_t>();
    ByteReader field(fields.Take(fields.Read<uint16_t>()), "a zip entry");
    if (id != kZip64) continue;
    for (uint64_t* value : {&member.size, &member.stored_size, &member.header_offset}) {
      if (*value == UINT32_MAX) *value = field.Read<uint64_t>();
    }
  }
}

std::pair<std::string, Zip::Member> ReadEntry(ByteReader& reader) {
  Zip::Member member;
  Expect(reader, kDirectoryEntry);
  reader.Skip(4);  // Versions.
  member.flags = reader.Read<uint16_t>();
  member.method = reader.Read<uint16_t>();
  reader.Skip(4);  // Time and date.
  member.crc = reader.Read<uint32_t>();
  member.stored_size = reader.Read<uint32_t>();
  member.size = reader.Read<uint32_t>();
  const auto name_size = reader.Read<uint16_t>();
  const auto extra_size = reader.Read<uint16_t>();
  const auto comment_size = reader.Read<uint16_t>();
  reader.Skip(8);  // Disk number and attributes.
  member.header_offset = reader.Read<uint32_t>();
  std::string name(reader.Take(name_size));
  std::replace(name.begin(), name.end(), '\\', '/');
  while (name.starts_with("./")) name.erase(0, 2);
  Widen(reader.Take(extra_size), member);
  reader.Skip(comment_size);
  return {name, member};
}

uint32_t Crc32(const Blob& blob) {
  constexpr uint64_t kPiece = 256 << 10;  // Stays in the level 2 cache between the two passes.
  std::string piece(std::min(kPiece, blob.size()), '\0');
  uint32_t crc = 0;
  for (uint64_t done = 0; done < blob.size(); done += kPiece) {
    const uint64_t size = std::min(kPiece, blob.size() - done);
    blob.ReadInto(done, size, piece.data());
    crc = libdeflate_crc32(crc, piece.data(), size);
  }
  return crc;
}

}  // namespace

bool IsZip(const Blob& blob) {
  const std::string head = blob.Head(4);
  return head == kLocalHeader || head == kEndRecord;
}

Zip::Zip(Blob archive) : archive_(std::move(archive)) {
  const std::string directory = ReadDirectory(archive_);
  for (ByteReader reader(directory, "the zip archive's directory"); !reader.done();) {
    const auto [name, member] = ReadEntry(reader);
    if (!name.empty() && !name.ends_with('/')) members_[name] = member;
  }
}

Blob Zip::Open(const std::string& name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) Fail<FormatError>("the zip archive has no {}", Quote(name));
  try {
    Blob contents = Extract(found->second);
    if (!ChecksumsMatch(Crc32(contents), found->second.crc))
      Fail<FormatError>("its checksum does not match");
    return contents;
  } catch (const Error&) {
    RethrowWithContext(Quote(name) + " in the zip archive");
  }
}

Blob Zip::Extract(const Member& member) const {
  constexpr int kStored = 0;
  constexpr int kDeflated = 8;
  if (member.flags & 1) Fail<UnsupportedError>("it is encrypted. Unzip the archive first");
  if (member.method != kStored && member.method != kDeflated) {
    Fail<UnsupportedError>("it is compressed by method {}, not deflate. Unzip the archive first",
                           member.method);
  }
  const std::string header = archive_.Read(member.header_offset, 30);
  ByteReader reader(header, "a zip entry");
  Expect(reader, kLocalHeader);
  reader.Seek(26);
  const auto name_size = reader.Read<uint16_t>();
  const auto extra_size = reader.Read<uint16_t>();
  Blob stored = archive_.Slice(member.header_offset + header.size() + name_size + extra_size,
                               member.stored_size);
  if (member.method == kStored) return stored;

  if (member.size / kMaxDeflateRatio > stored.size()) {
    Fail<FormatError>("{} bytes cannot unpack to the {} that it claims", stored.size(),
                      member.size);
  }
  CheckUnpackedSize(member.size);
  const Tensor bytes = Tensor::Uninitialized(DType::kUInt8, {static_cast<int64_t>(member.size)});
  Inflate(stored.ReadAll(), {bytes.bytes(), bytes.byte_size()});
  return Blob::Share(bytes);
}

}  // namespace vivace
