#include "formats/sorted_table.h"

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/function_ref.h"
#include "formats/checksum.h"
#include "formats/crc32c.h"
#include "formats/snappy.h"

namespace vivace {
namespace {

constexpr std::string_view kWhat = "the table";

// Follows the offset and size that `handle` reads next.
std::string ReadBlock(std::string_view table, ByteReader& handle) {
  ByteReader reader(table, kWhat);
  reader.Seek(handle.ReadVarint());
  const std::string_view block = reader.Take(handle.ReadVarint());
  const std::string_view compression = reader.Take(1);
  if (!ChecksumsMatch(MaskedCrc(Crc32c(compression, Crc32c(block))), reader.Read<uint32_t>())) {
    Fail<FormatError>("it is damaged: a checksum does not match");
  }
  return compression[0] == 0 ? std::string(block) : Unsnappy(block);
}

// Each key is stored as how much it shares with the one before, and the rest.
void ForEachEntry(std::string_view block,
                  FunctionRef<void(const std::string&, std::string_view)> visit) {
  ByteReader reader(block, kWhat);
  reader.Seek(block.size() - sizeof(uint32_t));
  const uint64_t trailer = (uint64_t{reader.Read<uint32_t>()} + 1) * sizeof(uint32_t);
  reader.Seek(0);
  ByteReader entries(reader.Take(block.size() - trailer), kWhat);
  for (std::string key; !entries.done();) {
    constexpr uint64_t kLongestKey = 1 << 16;
    const uint64_t shared = entries.ReadVarint();
    const uint64_t own = entries.ReadVarint();
    const uint64_t value_size = entries.ReadVarint();
    if (shared > key.size() || shared > kLongestKey) Fail<FormatError>("a key in it is damaged");
    key.resize(shared);
    key += entries.Take(own);
    visit(key, entries.Take(value_size));
  }
}

}  // namespace

std::map<std::string, std::string, std::less<>> ReadSortedTable(std::string_view bytes) {
  constexpr size_t kFooterSize = 48;
  if (bytes.size() < kFooterSize || !bytes.ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb")) {
    Fail<FormatError>("it is cut short, or is not a checkpoint's index");
  }
  ByteReader footer(bytes.substr(bytes.size() - kFooterSize), kWhat);
  ReadBlock(bytes, footer);  // Of filters, which a full read does not need.

  std::map<std::string, std::string, std::less<>> table;
  ForEachEntry(ReadBlock(bytes, footer), [&](const std::string& /*last*/, std::string_view place) {
    ByteReader handle(place, kWhat);
    ForEachEntry(ReadBlock(bytes, handle), [&](const std::string& key, std::string_view value) {
      if (!table.empty() && key <= table.rbegin()->first) Fail<FormatError>("it is out of order");
      table.emplace_hint(table.end(), key, value);
    });
  });
  return table;
}

}  // namespace vivace
