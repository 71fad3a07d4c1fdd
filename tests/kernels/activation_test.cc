#include "base/activation.h"

#include "kernels/elementwise/activator.h"
#include "kernels/harness.h"

namespace vivace {
namespace {

using ActivationTest = KernelTest;
ON_EVERY_ISA(ActivationTest);

std::vector<Activation> EveryActivation() {
  std::vector<Activation> all = {Activation::Clamp(0, 6), Activation::LeakyRelu(0.3),
                                 Activation::Elu(0.7), Activation::Selu(),
                                 Activation::HardSigmoid(0.2)};
  for (int kind = 0; kind <= Activation::kExp; ++kind) {
    all.push_back({static_cast<Activation::Kind>(kind), -0.5, 2});
  }
  return all;
}

testing::AssertionResult Agrees(const Activation& activation, Isa isa, const Floats& x,
                                double tolerance, double floor = 1) {
  Doubles expected;
  for (float value : x) expected.push_back(activation(value));
  const Floats y(x.size());
  Activator(activation, isa).Activate(x.data(), x.size(), y.data(), 2);
  return Near(y, expected, tolerance, floor) << " for " << ToString(activation);
}

TEST_P(ActivationTest, MatchesTheDefinition) {
  for (const Activation& activation : EveryActivation()) {
    for (double scale : {0.01, 1.0, 10.0, 100.0, 1e30}) {
      EXPECT_TRUE(Agrees(activation, isa(), Random(5003, scale), 4e-7));
    }
  }
}

TEST_P(ActivationTest, HandlesEveryLength) {
  for (int size = 0; size <= 33; ++size) {
    EXPECT_TRUE(Agrees({Activation::kTanh}, isa(), Random(size), 4e-7));
  }
  EXPECT_TRUE(Agrees({Activation::kTanh}, isa(), Random(200'003), 4e-7));
}

TEST_P(ActivationTest, KeepsNanAndReachesTheLimits) {
  const float specials[] = {kNan, kInf, -kInf, 0, -0.0f, 88.7f, 88.8f, -87.4f, 3e38f, -3e38f};
  const Floats x(std::size(specials));
  std::copy(std::begin(specials), std::end(specials), x.begin());
  for (const Activation& activation : EveryActivation()) {
    EXPECT_TRUE(Agrees(activation, isa(), x, 4e-7));
  }
  const Floats infinities(2);
  infinities[0] = -kInf;
  infinities[1] = kInf;
  for (auto kind : {Activation::kTanh, Activation::kSigmoid, Activation::kExp}) {
    EXPECT_TRUE(Agrees({kind}, isa(), infinities, 0));
  }
}

TEST_P(ActivationTest, SmallResultsKeepTheirRelativeAccuracy) {
  for (const Activation& activation : {Activation{Activation::kSigmoid},
                                       {Activation::kTanh},
                                       {Activation::kSoftplus},
                                       {Activation::kExp},
                                       Activation::Elu()}) {
    for (double scale : {1e-6, 1.0, 85.0}) {
      EXPECT_TRUE(Agrees(activation, isa(), Random(5003, scale), 4e-7, 0));
    }
  }
}

}  // namespace
}  // namespace vivace
