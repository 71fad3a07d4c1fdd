#include "base/activation.h"

#include <cmath>
#include <numbers>

#include <fmt/core.h>

namespace vivace {
namespace {

// Written so that NaN fails both tests and passes through.
double Clamped(double x, double low, double high) { return x < low ? low : x > high ? high : x; }
double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }

}  // namespace

double Activation::operator()(double x) const {
  switch (kind) {
    case kLinear:
      return x;
    case kRelu:
      return x < 0 ? 0 : x;
    case kClamp:
      return Clamped(x, alpha, beta);
    case kLeakyRelu:
      return x < 0 ? alpha * x : x;
    case kElu:
      return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case kSigmoid:
      return Sigmoid(x);
    case kHardSigmoid:
      return Clamped(alpha * x + beta, 0, 1);
    case kTanh:
      return std::tanh(x);
    case kSoftplus:
      return Softplus(x);
    case kSoftsign:
      return x / (1 + std::abs(x));
    case kSilu:
      return x * Sigmoid(x);
    case kHardSilu:
      return x * Clamped(x / 6 + 0.5, 0, 1);
    case kGelu:
      return 0.5 * x * std::erfc(-x / std::numbers::sqrt2);
    case kGeluTanh:
      return 0.5 * x *
             (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case kMish:
      return x * std::tanh(Softplus(x));
    case kExp:
      return std::exp(x);
  }
  return x;
}

std::string ToString(const Activation& activation) {
  constexpr const char* kNames[] = {
      "linear",   "relu",     "clamp", "leaky_relu", "elu",  "sigmoid",   "hard_sigmoid", "tanh",
      "softplus", "softsign", "silu",  "hard_silu",  "gelu", "gelu_tanh", "mish",         "exp"};
  const char* name = kNames[activation.kind];
  if (activation.alpha == 0 && activation.beta == 0) return name;
  return fmt::format("{}({}, {})", name, activation.alpha, activation.beta);
}

}  // namespace vivace
