#include "base/blob.h"

#include <cerrno>

#include "base/byte_reader.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace vivace {
namespace {

TEST(Blob, SlicesReadTheirOwnRangeOnly) {
  const TemporaryFolder folder;
  const std::string path = folder.Write("a", "0123456789");
  for (const Blob& blob : {Blob::OpenFile(path), Blob::MapFile(path), Blob::Borrow("0123456789")}) {
    EXPECT_EQ(blob.Slice(2, 6).Slice(1, 3).ReadAll(), "345");
    EXPECT_FAILS(FormatError, "cut short", blob.Slice(2, 6).Read(4, 3));
    EXPECT_FAILS(FormatError, "cut short", blob.Read(UINT64_MAX, 2));
    EXPECT_FAILS(FormatError, "cut short", blob.ReadTensor(0, DType::kFloat32, {1LL << 40}));
    EXPECT_EQ(blob.ReadTensor(1, DType::kUInt16, {1}).data<uint16_t>()[0], 0x3231);
  }
}

TEST(Blob, AFileThatShrinksIsAnError) {
  const TemporaryFolder folder;
  const Blob blob = Blob::OpenFile(folder.Write("a", "0123456789"));
  folder.Write("a", "01");
  EXPECT_FAILS(FormatError, "shrank", blob.ReadAll());
}

TEST(Blob, AMissingFileCarriesItsErrno) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { Blob::OpenFile(folder.path() + "/none"); },
              testing::Throws<FileError>(testing::Property(&FileError::code, ENOENT)));
}

TEST(ByteReader, ReadsNumbersAndStopsAtTheEnd) {
  ByteReader reader(std::string_view("\x01\x02\xac\x02hi\0\xff", 8), "the header");
  EXPECT_EQ(reader.Read<uint16_t>(), 0x0201);
  EXPECT_EQ(reader.ReadVarint(), 300U);
  EXPECT_EQ(reader.ReadCString(), "hi");
  EXPECT_FAILS(FormatError, "the header is cut short", reader.ReadVarint());
}

}  // namespace
}  // namespace vivace
