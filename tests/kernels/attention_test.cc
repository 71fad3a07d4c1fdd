#include "kernels/attention/attention.h"

#include "kernels/harness.h"

namespace vivace {
namespace {

class AttentionTest : public KernelTest {};
ON_EVERY_ISA(AttentionTest);

Doubles Plainly(const Attention::Sizes& s, const Floats& q, const Floats& k, const Floats& v) {
  Doubles y(s.batch * s.queries * s.heads * s.value_features);
  for (int64_t query = 0; query < s.batch * s.queries * s.heads; ++query) {
    double* out = &y[query * s.value_features];
    double total = 0;
    for (int64_t i = 0; i < s.keys; ++i) {
      const int64_t key = (query / s.heads / s.queries * s.keys + i) * s.heads + query % s.heads;
      double score = 0;
      for (int64_t f = 0; f < s.key_features; ++f) {
        score += double{q[query * s.key_features + f]} * k[key * s.key_features + f];
      }
      total += std::exp(score);
      for (int64_t f = 0; f < s.value_features; ++f) {
        out[f] += std::exp(score) * v[key * s.value_features + f];
      }
    }
    for (int64_t f = 0; f < s.value_features; ++f) out[f] /= total;
  }
  return y;
}

TEST_P(AttentionTest, MatchesAPlainLoopOnAnyNumberOfThreads) {
  for (const Attention::Sizes& s : {Attention::Sizes{1, 1, 1, 1, 1, 1},
                                    {2, 3, 5, 2, 33, 3},
                                    {1, 2, 7, 150, 1, 2},
                                    {2, 2, 101, 131, 17, 35}}) {
    const Floats q = Random(s.batch * s.queries * s.heads * s.key_features);
    const Floats k = Random(s.batch * s.keys * s.heads * s.key_features);
    const Floats v = Random(s.batch * s.keys * s.heads * s.value_features);
    const Doubles expected = Plainly(s, q, k, v);
    const Attention attention(s, isa());
    const auto run = [&](int threads) {
      Floats y(std::ssize(expected));
      attention.Run(q.data(), k.data(), v.data(), y.data(),
                    Guarded<std::byte>(attention.ScratchBytes(threads)).data(), threads);
      return y;
    };
    EXPECT_TRUE(Near(run(1), expected, 2e-6));
    EXPECT_TRUE(SameBits(run(1), run(3)));
  }
}

}  // namespace
}  // namespace vivace
