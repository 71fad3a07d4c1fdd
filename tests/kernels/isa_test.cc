#include "kernels/isa.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace vivace {
namespace {

TEST(IsaTest, CapLowersButNeverRaises) {
  const Isa supported[] = {Isa::kBaseline, Isa::kAvx2};
  EXPECT_EQ(CappedIsa(supported, ""), Isa::kAvx2);
  EXPECT_EQ(CappedIsa(supported, "baseline"), Isa::kBaseline);
  EXPECT_EQ(CappedIsa(supported, "avx2"), Isa::kAvx2);
  EXPECT_EQ(CappedIsa(supported, "avx512"), Isa::kAvx2);
}

TEST(IsaTest, UnknownCapListsTheNames) {
  EXPECT_FAILS(InputError, "\"sse9\", but must be baseline, avx2, avx512 or neon",
               CappedIsa(SupportedIsas(), "sse9"));
}

#if defined(__x86_64__)
TEST(IsaTest, DetectionAgreesWithTheCompilersRuntime) {
  EXPECT_EQ(SupportedIsas().size() > 1, __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(HasByteDotProducts(), __builtin_cpu_supports("avx512vnni") != 0);
}
#endif

}  // namespace
}  // namespace vivace
