// Any bytes give a result or one of the promised errors. --gtest_random_seed chooses other damage.

#include <gtest/gtest.h>

#include "base/fail.h"
#include "formats/folder.h"
#include "fuzz/targets.h"
#include "vivace/limits.h"

namespace vivace::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

class Damage : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    seeds_ = GetParam().seeds();
    LowerLimits();
  }
  void TearDown() override { SetLimits(usual_); }

  // A copy of exactly that size lets a sanitizer see a read past the end.
  static bool Succeeds(std::string_view bytes) {
    const std::vector<char> copy(bytes.begin(), bytes.end());
    return Attempt([&] { GetParam().run({copy.data(), copy.size()}); });
  }

  // Runs seeds that `damage` has changed, and returns how many of them were refused.
  int CountRefusals(int trials, FunctionRef<void(std::string&, std::minstd_rand&)> damage) const {
    int refusals = 0;
    std::minstd_rand random(1 + GTEST_FLAG_GET(random_seed));
    for (int trial = 0; trial < trials; ++trial) {
      std::string bytes = seeds_[random() % seeds_.size()];
      if (!bytes.empty()) damage(bytes, random);
      EXPECT_NO_THROW(refusals += Succeeds(bytes) ? 0 : 1) << "in trial " << trial;
    }
    return refusals;
  }

  const Limits usual_ = GetLimits();
  std::vector<std::string> seeds_;
};

void EditByte(std::string& bytes, std::minstd_rand& random) {
  if (!bytes.empty()) bytes[random() % bytes.size()] = static_cast<char>(random());
}

TEST_P(Damage, IsNotWhatEverySeedHas) {
  constexpr int kTrials = 50;
  EXPECT_LT(CountRefusals(kTrials, [](std::string&, std::minstd_rand&) {}), kTrials * 9 / 10);
}

TEST_P(Damage, ByTruncationIsSurvived) {
  const auto cut = [](std::string& bytes, auto& random) { bytes.resize(random() % bytes.size()); };
  EXPECT_GT(CountRefusals(200, cut), 100);
}

TEST_P(Damage, ByByteEditsIsSurvived) {
  const auto edit = [](std::string& bytes, std::minstd_rand& random) {
    for (size_t count = 1 + random() % 4; count > 0; --count) EditByte(bytes, random);
  };
  EXPECT_GT(CountRefusals(500, edit), 0);
}

TEST_P(Damage, ThatKeepsTheFramingIsSurvived) {
  const auto mutate = [](std::string& bytes, std::minstd_rand& random) {
    const auto edit = [&](std::string& part) { EditByte(part, random); };
    Mutation mutation = {std::minstd_rand(random()), edit};
    GetParam().mutate(bytes, mutation);
  };
  EXPECT_GT(CountRefusals(1000, mutate), 0);
}

TEST_P(Damage, ThatFuzzingOnceFoundIsSurvived) {
  const Folder findings = Folder::OfDirectory("fuzz/findings").Sub(GetParam().name);
  for (const std::string& name : findings.List()) {
    EXPECT_NO_THROW(Succeeds(findings.Open(name).ReadAll())) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, Damage, testing::ValuesIn(Targets()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace vivace::fuzz
