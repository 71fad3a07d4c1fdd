#include <array>

#include "kernels/elementwise/activation_loops.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN
namespace {

template <Activation::Kind kKind>
VIVACE_INLINE Vec Apply(Vec x, Vec alpha, Vec beta) {
  using enum Activation::Kind;
  if constexpr (kKind == kLinear) return x;
  if constexpr (kKind == kRelu) return AtLeast(x, Vec{});
  if constexpr (kKind == kClamp) return Clamp(x, alpha, beta);
  if constexpr (kKind == kLeakyRelu) return x < 0 ? alpha * x : x;
  if constexpr (kKind == kElu) return beta * (x < 0 ? alpha * Expm1(x) : x);
  if constexpr (kKind == kSigmoid) return Sigmoid(x);
  if constexpr (kKind == kHardSigmoid) return HardSigmoid(x, alpha, beta);
  if constexpr (kKind == kTanh) return Tanh(x);
  if constexpr (kKind == kSoftplus) return Softplus(x);
  if constexpr (kKind == kSoftsign) return x / (Abs(x) + 1);
  if constexpr (kKind == kSilu) return x * Sigmoid(x);
  if constexpr (kKind == kHardSilu) return x * (Clamp(x + 3, 0, 6) * (1.0f / 6));
  if constexpr (kKind == kGelu) return Gelu(x);
  if constexpr (kKind == kGeluTanh) return GeluTanh(x);
  if constexpr (kKind == kMish) return Mish(x);
  if constexpr (kKind == kExp) return Exp(x);
}

template <Activation::Kind kKind>
void Activate(const Activation& activation, const float* x, int64_t count, float* y) {
  const Vec alpha = Splat(static_cast<float>(activation.alpha));
  const Vec beta = Splat(static_cast<float>(activation.beta));
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    lanes.Store(Apply<kKind>(lanes.Load(x + i), alpha, beta), y + i);
  });
}

template <size_t... kKinds>
constexpr std::array<ActivationLoop, sizeof...(kKinds)> EachLoop(std::index_sequence<kKinds...>) {
  return {Activate<static_cast<Activation::Kind>(kKinds)>...};
}

ActivationLoop LoopFor(Activation::Kind kind) {
  static constexpr auto kByKind = EachLoop(std::make_index_sequence<Activation::kExp + 1>());
  return kByKind.at(kind);
}

constexpr ActivationLoops kLoops = {LoopFor};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ActivationLoops)
