#include <numeric>
#include <random>

#include "base/convert.h"
#include "formats/hdf5/object.h"
#include "support/errors.h"

namespace vivace::hdf5 {
namespace {

using testing::ElementsAre;

Blob Fixture(const std::string& name) { return Blob::OpenFile("fixtures/formats/" + name); }

void ExpectCounting(const Tensor& tensor, DType dtype, const Shape& shape) {
  EXPECT_EQ(tensor.dtype(), dtype);
  EXPECT_EQ(tensor.shape(), shape);
  std::vector<double> counting(ElementCount(shape));
  std::iota(counting.begin(), counting.end(), 0);
  EXPECT_EQ(ToDoubles(tensor), counting);
}

std::vector<std::string> Strings(const Tensor& tensor) {
  const auto views = tensor.values<std::string_view>();
  return {views.begin(), views.end()};
}

class Hdf5 : public testing::TestWithParam<std::pair<const char*, size_t>> {
 protected:
  const Object root_ = Object::Root(Fixture(GetParam().first));
};
INSTANTIATE_TEST_SUITE_P(Files, Hdf5,
                         testing::Values(std::pair("default.h5", 300), std::pair("ordered.h5", 40),
                                         std::pair("latest.h5", 1300)));

TEST_P(Hdf5, ReadsEachLayout) {
  const std::vector<Object> datasets = root_.Open("layouts").Descendants();
  EXPECT_EQ(datasets.size(), 7);
  for (const Object& dataset : datasets) {
    SCOPED_TRACE(dataset.path());
    ExpectCounting(dataset.Read(), DType::kFloat32, {5, 7, 3});
  }
}

TEST_P(Hdf5, ReadsEachType) {
  const Object types = root_.Open("types");
  const std::pair<const char*, DType> cases[] = {
      {"<f2", DType::kFloat16}, {"<f8", DType::kFloat64},      {">f4", DType::kFloat32},
      {"<i1", DType::kInt8},    {"<u2", DType::kUInt16},       {">i4", DType::kInt32},
      {"<i8", DType::kInt64},   {"bfloat16", DType::kBFloat16}};
  for (const auto& [name, dtype] : cases) ExpectCounting(types.Open(name).Read(), dtype, {6});
  ExpectCounting(types.Open("bool").Read(), DType::kBool, {2});
  ExpectCounting(types.Open("scalar").Read(), DType::kFloat32, {});
  ExpectCounting(types.Open("empty").Read(), DType::kFloat32, {0, 3});
  EXPECT_THAT(Strings(types.Open("strings").Read()), ElementsAre("", "one", "žluť"));
}

TEST_P(Hdf5, ReadsAttributes) {
  EXPECT_THAT(Strings(root_.Attribute("text").value()), ElementsAre("variable"));
  EXPECT_THAT(Strings(root_.Attribute("long").value()), ElementsAre(std::string(5000, 'x')));
  EXPECT_THAT(Strings(root_.Attribute("names").value()), ElementsAre("a", "bcd"));
  EXPECT_THAT(ToInts(root_.Attribute("number11").value()), ElementsAre(11));
  EXPECT_FALSE(root_.Attribute("absent"));
}

TEST_P(Hdf5, ListsALargeGroup) {
  const Object many = root_.Open("many");
  EXPECT_EQ(many.Names().size(), GetParam().second);
  for (size_t i = 0; i < GetParam().second; ++i) {
    EXPECT_TRUE(many.Open("member" + std::to_string(i)).is_dataset());
  }
  EXPECT_FALSE(root_.Find("many/absent"));
}

TEST_P(Hdf5, RefusesWhatItCannotVouchFor) {
  const Object group = root_.Open("refused");
  EXPECT_FAILS(UnsupportedError, "external links", group.Open("external_link"));
  EXPECT_FAILS(UnsupportedError, "another file", group.Open("external_data").Read());
  EXPECT_FAILS(UnsupportedError, "filter 6", group.Open("scaled").Read());
  EXPECT_FAILS(FormatError, "never written", group.Open("unwritten").Read());
  EXPECT_FAILS(FormatError, "missing", group.Open("half_written").Read());
  EXPECT_FAILS(FormatError, "cycle", group.Open("cycle").Descendants());
  EXPECT_FAILS(FormatError, "cut short", Object::Root(Fixture(GetParam().first).Slice(0, 9000)));
}

TEST_P(Hdf5, DamageGivesDataOrAnError) {
  const std::string sound = Fixture(GetParam().first).ReadAll();
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bytes = sound;
    for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const Object root = Object::Root(Blob::Borrow(bytes));
      root.Attribute("text");
      root.Open("many");
      for (const char* group : {"layouts", "types"}) {
        for (const Object& dataset : root.Open(group).Descendants()) dataset.Read();
      }
    } catch (const FormatError&) {
      ++refused;
    } catch (const UnsupportedError&) {
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(Hdf5Chunks, ReadsEachIndex) {
  const std::vector<Object> datasets = Object::Root(Fixture("indexes.h5")).Descendants();
  EXPECT_EQ(datasets.size(), 12);
  for (const Object& dataset : datasets) {
    SCOPED_TRACE(dataset.path());
    ExpectCounting(dataset.Read(), DType::kInt16, {40, 30});
  }
}

TEST(Hdf5Chunks, ReadsAnIndexOfSeveralPages) {
  ExpectCounting(Object::Root(Fixture("latest.h5")).Open("paged").Read(), DType::kInt16, {1100});
}

}  // namespace
}  // namespace vivace::hdf5
