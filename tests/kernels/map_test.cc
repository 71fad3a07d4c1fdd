#include "kernels/elementwise/map.h"

#include "kernels/elementwise/elementwise.h"
#include "kernels/harness.h"

namespace vivace {
namespace {

class MapTest : public KernelTest {};
ON_EVERY_ISA(MapTest);

TEST_P(MapTest, FunctionsAreAccurateOverAllFloats) {
  const Floats x = Random(2003);
  for (int64_t i = 0; i < 1000; ++i) x[i] = std::ldexp(x[i], RandomBelow(276) - 148);
  for (int64_t i = 1000; i < 1500; ++i) x[i] = 1 + x[i] * x[i] * x[i];
  std::copy_n(std::data({0.0f, -0.0f, 1.0f, kInf, -kInf, kNan}), 6, x.begin());
  const std::pair<MapFn, double (*)(double)> kDefinitions[] = {
      {MapFn::kNegate, [](double v) { return -v; }},
      {MapFn::kAbs, [](double v) { return std::abs(v); }},
      {MapFn::kSqrt, [](double v) { return std::sqrt(v); }},
      {MapFn::kRsqrt, [](double v) { return 1 / std::sqrt(v); }},
      {MapFn::kLog, [](double v) { return std::log(v); }}};
  for (const auto& [function, definition] : kDefinitions) {
    Doubles expected;
    for (const float value : x) expected.push_back(definition(value));
    const Floats y(x.size());
    MapKernel(function, isa()).Run(x.data(), x.size(), y.data());
    EXPECT_TRUE(Near(y, expected, 4e-7, 0));
  }
}

TEST_P(MapTest, TranscendentalFunctionsMatchTheCLibrary) {
  const Floats x = Random(6001);
  for (int64_t i = 0; i < 2000; ++i) x[i] = std::ldexp(x[i], RandomBelow(250) - 122);
  for (int64_t i = 2000; i < 4000; ++i) x[i] *= 12;
  std::copy_n(std::data({0.0f, 1.0f, -1.0f, 0.5f, 2.5f, 89.0f, kInf, -kInf, kNan}), 9, x.begin());
  using enum MapFn;
  const std::pair<MapFn, double (*)(double)> kDefinitions[] = {
      {kFloor, std::floor}, {kCeil, std::ceil},   {kRound, std::nearbyint}, {kLog1p, std::log1p},
      {kExpm1, std::expm1}, {kSin, std::sin},     {kCos, std::cos},         {kTan, std::tan},
      {kAsin, std::asin},   {kAcos, std::acos},   {kAtan, std::atan},       {kSinh, std::sinh},
      {kCosh, std::cosh},   {kAsinh, std::asinh}, {kAcosh, std::acosh},     {kAtanh, std::atanh},
      {kErf, std::erf},     {kErfc, std::erfc},   {kLgamma, std::lgamma}};
  for (const auto& [function, definition] : kDefinitions) {
    Doubles expected;
    for (const float value : x) expected.push_back(definition(value));
    const Floats y(x.size());
    MapKernel(function, isa()).Run(x.data(), x.size(), y.data());
    EXPECT_TRUE(Near(y, expected, 1e-6, 1e-30)) << "function " << static_cast<int>(function);
  }
}

TEST_P(MapTest, BlendsInterpolateBetweenRows) {
  const Blend blends[] = {{0, 0, 0}, {0, 1, 0.25}, {3, 2, 0.5}};
  for (const int64_t inner : {1, 19, 9001}) {
    const Floats x = Random(2 * 4 * inner);
    Doubles expected;
    for (const float* rows : {x.data(), x.data() + 4 * inner}) {
      for (const Blend& blend : blends) {
        for (int64_t i = 0; i < inner; ++i) {
          expected.push_back(rows[blend.first * inner + i] * (1.0 - blend.share) +
                             rows[blend.second * inner + i] * blend.share);
        }
      }
    }
    const Floats y(std::ssize(expected));
    BlendKernel(isa()).Run(x.data(), 2, 4, inner, blends, y.data());
    EXPECT_TRUE(Near(y, expected, 3e-7));
  }
}

TEST_P(MapTest, OneShortRowMeetsManyOnEitherSide) {
  for (const int64_t columns : {1, 3, 16, 47, 49}) {
    const Floats x = Random(301 * columns);
    const Floats row = Random(columns);
    Doubles leaks;
    Doubles differences;
    for (int64_t i = 0; i < x.size(); ++i) {
      leaks.push_back(x[i] < 0 ? x[i] * row[i % columns] : x[i]);
      differences.push_back(row[i % columns] - x[i]);
    }
    const Floats y(x.size());
    BinaryKernel(Arithmetic::kLeak, {}, isa())
        .Run({x.data(), columns, 1}, {row.data(), 0, 1}, 301, columns, y.data());
    EXPECT_TRUE(Near(y, leaks, 0));
    BinaryKernel(Arithmetic::kSubtract, {}, isa())
        .Run({row.data(), 0, 1}, {x.data(), columns, 1}, 301, columns, y.data());
    EXPECT_TRUE(Near(y, differences, 0));
  }
}

}  // namespace
}  // namespace vivace
