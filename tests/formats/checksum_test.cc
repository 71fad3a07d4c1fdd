#include <random>
#include <string>

#include <gtest/gtest.h>

#include "formats/crc32c.h"
#include "formats/snappy.h"
#include "vivace/error.h"

namespace vivace {
namespace {

using namespace std::string_view_literals;

TEST(Crc32c, GivesTheValuesOfItsStandard) {
  EXPECT_EQ(Crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(Crc32c(std::string(32, '\0')), 0x8a9136aa);
}

TEST(Crc32c, OfLongDataIsThatOfItsBytesOneByOne) {
  std::mt19937 random(1);
  std::string bytes(250'003, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  uint32_t expected = 0;
  for (const char& byte : bytes) expected = Crc32c({&byte, 1}, expected);
  EXPECT_EQ(Crc32c(bytes), expected);
}

TEST(Snappy, CopiesMayOverlapWhatTheyWrite) {
  EXPECT_EQ(Unsnappy("\x09\x04xy\x05\x02\x06\x03\x00"sv), "xyxyxyxxy");
}

TEST(Snappy, RefusesACopyFromBeforeTheStartAndAFalseSize) {
  EXPECT_THROW(Unsnappy("\x07\x04xy\x05\x03"sv), FormatError);
  EXPECT_THROW(Unsnappy("\x09\x04xy"sv), FormatError);
}

}  // namespace
}  // namespace vivace
