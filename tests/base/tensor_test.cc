#include "vivace/tensor.h"

#include <cmath>

#include "base/convert.h"
#include "base/half.h"
#include "support/errors.h"

namespace vivace {
namespace {

using testing::ElementsAre;

TEST(Tensor, OwnsTheBytesOfItsStrings) {
  std::vector<std::string> words = {"first", "", std::string("a\0b", 3)};
  const Tensor tensor = Tensor::OfStrings({3}, words);
  words[0][0] = 'x';
  const auto* strings = tensor.data<std::string_view>();
  EXPECT_EQ(strings[0], "first");
  EXPECT_EQ(strings[2].size(), 3U);
}

TEST(Tensor, RefusesShapesThatDoNotFit) {
  EXPECT_FAILS(InputError, "3 values do not fill shape (2, 2)", Tensor::Of({2, 2}, {1, 2, 3}));
  EXPECT_FAILS(InputError, "negative", ElementCount({2, -1}));
  EXPECT_FAILS(InputError, "too large", ElementCount({0, 1LL << 40, 1LL << 40}));
  EXPECT_FAILS(UnsupportedError, "more than 8 axes", Shape::Filled(9, 1));
  EXPECT_FAILS(InputError, "int32 was given where float32", Tensor::Scalar(1).data<float>());
}

TEST(Convert, TruncatesFloatsAndWrapsIntegers) {
  const Tensor floats = Tensor::Of<float>({4}, {-1.9F, 2.9F, NAN, 1e20F});
  EXPECT_THAT(ToInts(Converted(floats, DType::kInt32)), ElementsAre(-1, 2, INT32_MIN, INT32_MIN));
  EXPECT_THAT(ToInts(Converted(Tensor::Of({2}, {257, -1}), DType::kUInt8)), ElementsAre(1, 255));
  EXPECT_THAT(ToInts(Converted(Tensor::Of({2}, {0.0, 0.5}), DType::kBool)), ElementsAre(0, 1));
}

TEST(Half, EveryFloat16SurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float value = ToFloat(Float16{static_cast<uint16_t>(bits)});
    ASSERT_EQ(std::isnan(value), (bits & 0x7fff) > 0x7c00);
    ASSERT_TRUE(std::isnan(value) || ToFloat16(value).bits == bits) << bits;
  }
}

TEST(Half, TiesRoundToEven) {
  EXPECT_EQ(ToFloat(ToFloat16(2049)), 2048);
  EXPECT_EQ(ToFloat(ToFloat16(2051)), 2052);
  EXPECT_EQ(ToFloat(ToFloat16(65520)), INFINITY);
  EXPECT_EQ(ToFloat(ToFloat16(0x3p-25F)), 0x1p-23F);
  EXPECT_EQ(ToFloat(ToBFloat16(257)), 256);
  EXPECT_EQ(ToFloat(ToBFloat16(259)), 260);
}

}  // namespace
}  // namespace vivace
