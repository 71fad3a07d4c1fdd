#include "formats/json.h"

#include <cmath>

#include "support/errors.h"

namespace vivace {
namespace {

TEST(Json, KeepsKindsAndKeyOrder) {
  const std::string text =
      R"({"z": [1, 2.0, -3e-07, true, null], "a": {"\"q\"\u000a": "é"}, "n": [NaN, -Infinity]})";
  const Json json = Json::Parse(text);
  EXPECT_EQ(json.Dump(), text);
  EXPECT_TRUE(json["z"].At(0).is_int());
  EXPECT_FALSE(json["z"].At(1).is_int());
  EXPECT_EQ(json["z"].At(1).AsInt(), 2);
  EXPECT_TRUE(std::isnan(json["n"].At(0).AsDouble()));
  EXPECT_TRUE(json["missing"]["deeper"].is_null());
}

TEST(Json, NumbersAreExact) {
  EXPECT_EQ(Json::Parse("9007199254740993").AsInt(), 9007199254740993);
  EXPECT_EQ(Json::Parse("0.0010000000474974513").AsDouble(), double{0.001F});
  EXPECT_EQ(Json::Parse("18446744073709551616").AsDouble(), 0x1p64);
  EXPECT_EQ(Json::Parse("\xef\xbb\xbf 2.2250738585072014e-308\r\n").AsDouble(), 0x1p-1022);
}

TEST(Json, AccessorsSayWhatTheyExpected) {
  const Json json = Json::Parse(R"({"a": 1.5})");
  EXPECT_FAILS(FormatError, "a whole number, but found 1.5", json["a"].AsInt());
  EXPECT_FAILS(FormatError, "an object with \"b\"", json.At("b"));
  EXPECT_FAILS(FormatError, "a list", json.At(0));
}

TEST(Json, RefusesWhatIsNotJson) {
  EXPECT_FAILS(FormatError, "line 2, column 3", Json::Parse("[1,\n  x]"));
  EXPECT_FAILS(LimitError, "max_nesting", Json::Parse(std::string(100000, '[')));
  EXPECT_FAILS(FormatError, "zero byte", Json::Parse(std::string_view("1\0 2", 4)));
  for (const char* text : {"", "{", "[1,]", "1 2", "\"\xff\"", "1e999", "Na", "{\"a\"}"}) {
    EXPECT_FAILS(FormatError, "invalid JSON", Json::Parse(text)) << text;
  }
}

}  // namespace
}  // namespace vivace
