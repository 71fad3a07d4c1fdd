#pragma once

#include <cstdint>
#include <string>

namespace vivace {

// A function of one number that kernels can fuse into the operation before it. NaN gives NaN.
struct Activation {
  enum Kind : uint8_t {
    kLinear,
    kRelu,
    kClamp,      // To [alpha, beta].
    kLeakyRelu,  // alpha * x below zero.
    kElu,        // beta * (alpha * (exp(x) - 1) below zero, else x). Selu is one of these.
    kSigmoid,
    kHardSigmoid,  // alpha * x + beta, clamped to [0, 1].
    kTanh,
    kSoftplus,
    kSoftsign,
    kSilu,      // x * sigmoid(x).
    kHardSilu,  // x * clamp(x / 6 + 1 / 2, 0, 1).
    kGelu,
    kGeluTanh,  // The tanh approximation of gelu.
    kMish,
    kExp,
  };

  Kind kind = kLinear;
  double alpha = 0;
  double beta = 0;

  static constexpr Activation Clamp(double low, double high) { return {kClamp, low, high}; }
  static constexpr Activation LeakyRelu(double slope) { return {kLeakyRelu, slope}; }
  static constexpr Activation Elu(double alpha = 1) { return {kElu, alpha, 1}; }
  static constexpr Activation Selu() { return {kElu, 1.6732632423543772, 1.0507009873554805}; }
  static constexpr Activation HardSigmoid(double slope) { return {kHardSigmoid, slope, 0.5}; }

  // The definition, in double precision: what the vector kernels are tested against.
  double operator()(double x) const;

  friend bool operator==(const Activation&, const Activation&) = default;
};

// Such as "relu" or "clamp(0, 6)".
std::string ToString(const Activation& activation);

}  // namespace vivace
