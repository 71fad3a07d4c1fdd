// Distributions that have parameters. Each number takes an unknown count of draws, so it has a
// stretch of the stream to itself.

#include <limits>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/random/draws.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr uint64_t kBlocksPerNumber = 256;

// Hands out each pair back to front.
template <draws::Group<double> (*kDraw)(Philox&)>
class OneByOne {
 public:
  explicit OneByOne(Philox& stream) : stream_(stream) {}
  double operator()() {
    if (left_ == 0) pair_ = kDraw(stream_), left_ = 2;
    return pair_[--left_];
  }

 private:
  Philox& stream_;
  draws::Group<double> pair_ = {};
  size_t left_ = 0;
};
using Uniforms = OneByOne<draws::Uniforms<double>>;

// std::lgamma writes to a global.
double LogFactorial(double k) {
  int sign = 0;
  return lgamma_r(k + 1, &sign);
}

// Marsaglia and Tsang (2000).
double DrawGamma(Philox stream, double alpha) {
  if (!(alpha >= 0) || std::isinf(alpha)) return kNan;
  Uniforms uniform(stream);
  if (alpha == 1) return -std::log1p(-uniform());
  OneByOne<draws::Normals<double>> normal(stream);
  const double d = alpha + (alpha < 1 ? 2.0 : -1.0) / 3;
  const double c = 1.0 / 3 / std::sqrt(d);
  for (;;) {
    const double x = normal();
    const double root = 1 + c * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform();
    if (u < 1 - 0.0331 * std::pow(x, 4) || std::log(u) < x * x / 2 + d * (1 - v + std::log(v))) {
      return alpha < 1 ? d * v * std::pow(uniform(), 1 / alpha) : d * v;
    }
  }
}

// Knuth's product for small rates, and else Hörmann's PTRS (1993).
double DrawPoisson(Philox stream, double rate) {
  if (!(rate >= 0) || std::isinf(rate)) return kNan;
  Uniforms uniform(stream);
  if (rate < 10) {
    const double floor = std::exp(-rate);
    int events = 0;
    for (double product = uniform(); product > floor; product *= uniform()) ++events;
    return events;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = 0.02483 * b - 0.059;
  for (;;) {
    const double u = uniform() - 0.5;
    const double v = uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(height) <= k * std::log(rate) - rate - LogFactorial(k)) return k;
  }
}

// Hörmann's BTRS (1993), for a chance of at most a half and a mean of at least 10.
double DrawLargeBinomial(Philox stream, double count, double chance) {
  Uniforms uniform(stream);
  const double spread = std::sqrt(count * chance * (1 - chance));
  const double b = 1.15 + 2.53 * spread;
  const double a = 0.0248 * b + 0.01 * chance - 0.0873;
  const auto log_weight = [&](double k) {
    return k * std::log(chance / (1 - chance)) - LogFactorial(k) - LogFactorial(count - k);
  };
  for (;;) {
    const double u = uniform() - 0.5;
    const double v = uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + count * chance + 0.5);
    if (margin >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    if (k < 0 || k > count) continue;
    const double height = v * (2.83 + 5.1 / b) * spread / (a / (margin * margin) + b);
    if (std::log(height) <= log_weight(k) - log_weight(std::floor((count + 1) * chance))) return k;
  }
}

// `narrow` parameters were float32, in which TensorFlow then chooses its method.
double DrawBinomial(const Philox& start, uint64_t place, double count, double chance, bool narrow) {
  const auto rounded = [&](double x) { return narrow ? static_cast<float>(x) : x; };
  if (count <= 0 || chance <= 0) return 0;
  if (chance >= 1) return count;
  if (!std::isfinite(count * chance)) return kNan;
  if (chance > 0.5) return count - DrawBinomial(start, place, count, 1 - chance, narrow);
  if (rounded(count * chance) >= 10) {
    return DrawLargeBinomial(start.Skipped(place * kBlocksPerNumber), count, chance);
  }
  Philox stream = start.Skipped(place * 42);
  Uniforms uniform(stream);
  double trials = 0;
  for (int successes = 0;; ++successes) {
    trials += std::ceil(std::log(uniform()) / std::log1p(-chance));
    if (trials > count) return successes;
  }
}

// Its parameters, from input 3 on, and its output are float64.
struct RejectionOp {
  static constexpr OpTraits kTraits = {.name = "RandomByRejection", .shape_inputs = 0b100};
  enum Kind : uint8_t { kGamma, kPoisson, kBinomial, kNarrowBinomial };
  Kind kind;

  std::string Attributes() const {
    return std::array{"gamma", "poisson", "binomial", "narrow binomial"}[kind];
  }
  static void Infer(Inference& shapes) {
    const Dims dims = draws::AskedDims(shapes);
    const Dims tail = dims.From(std::max(dims.size() - shapes.dims(3).size(), 0));
    for (int i = 3; i < shapes.input_count(); ++i) shapes.Expect(i, tail, "a parameter");
    shapes.Set(0, dims);
  }
  void Evaluate(Frame& frame) const {
    const int64_t width = frame.input(3).size();
    const int64_t size = frame.output().size();
    for (int64_t i = 0; i < size; ++i) {
      if (i % 65536 == 65535) Watch::Check();
      // The stream goes through all the samples of one parameter before those of the next.
      frame.out<double>()[i] = Draw(frame, i % width, i % width * (size / width) + i / width);
    }
  }
  double Draw(const Frame& frame, int64_t column, uint64_t place) const {
    const Philox start = draws::StreamOf(frame);
    const double first = frame.in<double>(3)[column];
    if (kind == kGamma) return DrawGamma(start.Skipped(place * kBlocksPerNumber), first);
    if (kind == kPoisson) return DrawPoisson(start.Skipped(place * kBlocksPerNumber), first);
    return DrawBinomial(start, place, first, frame.in<double>(4)[column], kind == kNarrowBinomial);
  }
};

Value Draw(RejectionOp::Kind kind, const RandomStream& stream, Value shape,
           const Values& parameters, DType dtype) {
  Values operands = {AsIndex(shape)};
  for (const Value parameter : parameters) operands.push_back(Cast(parameter, DType::kFloat64));
  return Cast(Emit(RejectionOp{kind}, draws::Operands(stream, operands), DType::kFloat64), dtype);
}

}  // namespace

Value Gamma(const RandomStream& stream, Value shape, Value alpha) {
  return Draw(RejectionOp::kGamma, stream, shape, {alpha}, alpha.dtype());
}

Value Poisson(const RandomStream& stream, Value shape, Value rate, DType dtype) {
  return Draw(RejectionOp::kPoisson, stream, shape, {rate}, dtype);
}

Value Binomial(const RandomStream& stream, Value shape, Value count, Value chance, DType dtype) {
  const Value common = ShapeOf(count * chance);
  return Draw(
      count.dtype() == DType::kFloat64 ? RejectionOp::kBinomial : RejectionOp::kNarrowBinomial,
      stream, shape, {BroadcastTo(count, common), BroadcastTo(chance, common)}, dtype);
}

}  // namespace vivace
