#include "kernels/attention/attention.h"

#include "kernels/harness.h"

namespace vivace {
namespace {

struct Sizes {
  int64_t heads, group, queries, keys, key_features, value_features;
};

// Arrays are [positions, heads, features], and `bias` is [queries, keys].
Doubles Plainly(const Sizes& s, const Floats& q, const Floats& k, const Floats& v,
                const Floats& bias) {
  Doubles y(s.queries * s.heads * s.value_features);
  for (int64_t query = 0; query < s.queries * s.heads; ++query) {
    double* out = &y[query * s.value_features];
    double total = 0;
    for (int64_t i = 0; i < s.keys; ++i) {
      const int64_t key = (i * s.heads + query % s.heads) / s.group;
      double score = bias[query / s.heads * s.keys + i];
      for (int64_t f = 0; f < s.key_features; ++f) {
        score += 0.5 * q[query * s.key_features + f] * k[key * s.key_features + f];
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

Attention::Call CallFor(const Sizes& s) {
  const int64_t shared = s.heads / s.group;
  return {.heads = {s.heads},
          .group = s.group,
          .queries = s.queries,
          .keys = s.keys,
          .key_features = s.key_features,
          .value_features = s.value_features,
          .scale = 0.5,
          .query = {nullptr, {s.key_features, s.heads * s.key_features, 1}},
          .key = {nullptr, {s.key_features, shared * s.key_features, 1}},
          .value = {nullptr, {s.value_features, shared * s.value_features, 1}},
          .output = {nullptr, {s.value_features, s.heads * s.value_features, 1}}};
}

class AttentionTest : public KernelTest {
 protected:
  void Check(const Sizes& s, const Floats& bias) {
    const Floats q = Random(s.queries * s.heads * s.key_features);
    const Floats k = Random(s.keys * s.heads / s.group * s.key_features);
    const Floats v = Random(s.keys * s.heads / s.group * s.value_features);
    const Doubles expected = Plainly(s, q, k, v, bias);
    const Attention::Edit edit = {ScoreEdit::kAdd, false, 0, {bias.data(), {0, s.keys, 1}}};
    Attention::Call call = CallFor(s);
    call.query.data = q.data();
    call.key.data = k.data();
    call.value.data = v.data();
    call.edits = std::span(&edit, 1);
    const auto run = [&](int threads) {
      Floats y(std::ssize(expected));
      call.output.data = y.data();
      const Guarded<std::byte> scratch(Attention::ScratchBytes(call, threads));
      Attention(isa()).Run(call, scratch.data(), threads);
      return y;
    };
    EXPECT_TRUE(Near(run(1), expected, 2e-6)) << s.queries << " queries, " << s.keys << " keys";
    EXPECT_TRUE(SameBits(run(1), run(3)));
  }
};
ON_EVERY_ISA(AttentionTest);

constexpr Sizes kSizes[] = {{1, 1, 1, 1, 1, 1},       {3, 1, 5, 2, 33, 3},
                            {2, 2, 7, 150, 1, 2},     {6, 3, 1, 77, 64, 64},
                            {2, 1, 101, 131, 17, 35}, {4, 1, 16, 16, 32, 32}};

TEST_P(AttentionTest, MatchesAPlainLoopOnAnyNumberOfThreads) {
  for (const Sizes& s : kSizes) Check(s, Random(s.queries * s.keys));
}

TEST_P(AttentionTest, MaskedKeysAddNothingWhereverTheyAre) {
  for (const Sizes& s : kSizes) {
    for (const float masked : {-kInf, -1e4f}) {
      for (const bool causal : {false, true}) {
        const Floats bias = Random(s.queries * s.keys);
        for (int64_t i = 0; i < bias.size(); ++i) {
          const int64_t key = i % s.keys;
          if (causal ? key > i / s.keys : key < s.keys * 3 / 4) bias[i] = masked;
        }
        Check(s, bias);
      }
    }
  }
}

TEST(AttentionMemory, IsLinearInTheLength) {
  EXPECT_LT(Attention::ScratchBytes(CallFor({12, 1, 8192, 8192, 64, 64}), 2), 8192 * 64);
}

}  // namespace
}  // namespace vivace
