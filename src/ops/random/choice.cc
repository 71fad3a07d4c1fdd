// Choosing among classes, and among orders.

#include <limits>
#include <numeric>

#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/math/unary.h"
#include "ops/random/draws.h"

namespace vivace {
namespace {

class Words {
 public:
  explicit Words(const Philox& stream) : stream_(stream) {}
  uint32_t operator()() {
    if (used_ % block_.size() == 0) block_ = stream_.Next();
    return block_[used_++ % block_.size()];
  }

 private:
  Philox stream_;
  Philox::Block block_ = {};
  size_t used_ = 0;
};

// Inputs 2 and 3 are the number of samples and the logits.
struct CategoricalOp {
  static constexpr OpTraits kTraits = {.name = "Categorical", .shape_inputs = 0b100};

  static void Infer(Inference& shapes) {
    draws::CheckStream(shapes);
    shapes.Expect(2, {}, "the number of samples");
    const Dims logits = shapes.Ranked(3, 2, "the logits");
    const Dim count = shapes.contents(2)[0];
    if (logits[1] == 0 || (count.known() && count.value() < 0)) {
      Fail<InputError>("it cannot draw {} samples from {} classes", count, logits[1]);
    }
    shapes.Set(0, {logits[0], count});
  }
  static void Evaluate(Frame& frame) {
    if (frame.output().size() == 0) return;
    VisitFloat(frame.input(3).dtype(), [&]<typename T>(T) {
      const int64_t classes = frame.input(3).dim(1);
      double* totals = frame.Scratch<double>(classes);
      int64_t* out = frame.out<int64_t>();
      Words next(draws::StreamOf(frame));
      for (int64_t row = 0; row < frame.output().dim(0); ++row) {
        Accumulate<T>({frame.in<T>(3) + row * classes, static_cast<size_t>(classes)}, totals);
        for (int64_t i = 0; i < frame.output().dim(1); ++i) {
          const uint32_t high = next();
          const double point = draws::UnitDouble(high, next()) * totals[classes - 1];
          *out++ = std::upper_bound(totals, totals + classes, point) - totals;
        }
      }
    });
  }

  // A logit that is not finite has no chance.
  template <typename T>
  static void Accumulate(std::span<const T> logits, double* totals) {
    double largest = std::numeric_limits<T>::lowest();
    for (const double logit : logits)
      largest = std::isfinite(logit) ? std::max(largest, logit) : largest;
    double total = 0;
    for (const double logit : logits) {
      if (std::isfinite(logit)) total += std::exp(logit - largest);
      *totals++ = total;
    }
  }
};

struct PermutationOp {
  static constexpr OpTraits kTraits = {.name = "Permutation", .shape_inputs = 0b100};

  static void Infer(Inference& shapes) { shapes.Set(0, draws::AskedDims(shapes)); }
  static void Evaluate(Frame& frame) {
    const std::span<int64_t> order = frame.output().values<int64_t>();
    std::iota(order.begin(), order.end(), 0);
    Words next(draws::StreamOf(frame));
    for (size_t i = 0; i + 1 < order.size(); ++i) {
      std::swap(order[i], order[i + next() % (order.size() - i)]);
    }
  }
};

}  // namespace

Value Categorical(const RandomStream& stream, Value logits, Value count) {
  return Emit(CategoricalOp{}, draws::Operands(stream, {AsIndex(count), WidenedFloat(logits)}),
              DType::kInt64);
}

Value Shuffle(const RandomStream& stream, Value x) {
  if (x.ranked() && x.rank() == 0) return x;
  const Values operands = draws::Operands(stream, {MakeShape({SizeOf(x, 0)})});
  return Gather(x, Emit(PermutationOp{}, operands, DType::kInt64));
}

}  // namespace vivace
