#include "formats/folder.h"

#include "support/errors.h"
#include "support/temporary_folder.h"

namespace vivace {
namespace {

using testing::ElementsAre;

Blob Fixture(const std::string& name) { return Blob::OpenFile("fixtures/formats/" + name); }

void ExpectContents(const Folder& folder) {
  EXPECT_THAT(folder.List(), ElementsAre("a.txt", "sub"));
  EXPECT_THAT(folder.Sub("sub").List(), ElementsAre("b.txt"));
  EXPECT_TRUE(folder.Sub("absent").List().empty());
  EXPECT_EQ(folder.Open("a.txt").Head(8), "alpha al");
  EXPECT_EQ(folder.Open("sub/b.txt").ReadAll(), "beta");
  EXPECT_FALSE(folder.Has("sub"));
  EXPECT_FAILS(FormatError, "missing", folder.Open("../out.txt"));
  EXPECT_FAILS(FormatError, "inside", folder.Sub("sub/../.."));
}

TEST(Folder, ReadsEachKindOfZip) {
  for (const char* name : {"stored.zip", "deflated.zip", "zip64.zip", "nested.zip", "deep.zip"}) {
    SCOPED_TRACE(name);
    ExpectContents(Folder::OfZip(Fixture(name)).Holding("a.txt").value());
  }
}

TEST(Folder, ReadsADirectoryAndNothingOutsideIt) {
  const TemporaryFolder top;
  top.Write("model/a.txt", "alpha alpha");
  top.Write("model/sub/b.txt", "beta");
  top.Write("out.txt", "no");
  ExpectContents(Folder::OfDirectory(top.path()).Holding("a.txt").value());
  top.Write("other/a.txt", "a second candidate");
  EXPECT_FALSE(Folder::OfDirectory(top.path()).Holding("a.txt"));
}

TEST(Zip, NamesWhatIsWrong) {
  std::string bytes = Fixture("stored.zip").ReadAll();
  EXPECT_FAILS(FormatError, "cut short", Folder::OfZip(Blob::Borrow(bytes).Slice(0, 400)));
  bytes[bytes.find("beta")] = 'z';
  EXPECT_FAILS(FormatError, "checksum", Folder::OfZip(Blob::Borrow(bytes)).Open("sub/b.txt"));
  EXPECT_FAILS(UnsupportedError, "method 12", Folder::OfZip(Fixture("bzip2.zip")).Open("a.txt"));
}

TEST(Zip, AChangedByteGivesTheContentsOrAnError) {
  for (const char* name : {"deflated.zip", "zip64.zip"}) {
    const std::string sound = Fixture(name).ReadAll();
    for (size_t i = 0; i < sound.size(); ++i) {
      std::string bytes = sound;
      bytes[i] = static_cast<char>(~bytes[i]);
      try {
        EXPECT_EQ(Folder::OfZip(Blob::Borrow(bytes)).Open("sub/b.txt").ReadAll(), "beta");
      } catch (const FormatError&) {
      } catch (const UnsupportedError&) {
      }
    }
  }
}

}  // namespace
}  // namespace vivace
