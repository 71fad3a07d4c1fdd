#include "import/tensorflow/ops/families.h"
#include "ops/control/effects.h"

namespace vivace::tensorflow {
namespace {

// vivace draws no random numbers. These ops are listed so that they refuse only what depends on
// their values, and never an output beside them.

Refusal Random(const Call& op) { return op.Refuse(Refusal::kRandom, "its result is random"); }

Results Uniform(const Call& op) {
  const DType dtype = op.Type("dtype", DType::kFloat32);
  return {Noise{op[0], Scalar(0, dtype), Scalar(1, dtype), Random(op)}};
}

// `value` for every draw, provided that `holds`. If that is not known at load, each call checks it.
Item ForEveryDraw(const Noise& noise, Value holds, Value value) {
  holds = ReduceAll(ReduceFn::kMin, holds);
  if (IsLiteral(holds, 0)) return noise.refusal;
  Assert(holds, "with these inputs a dropout is random. Feed it a rate of 0, or a keep_prob of 1");
  return BroadcastTo(value, noise.shape);
}

constexpr OpDef kOps[] = {
    {"RandomUniform StatelessRandomUniform", Uniform},
    {"StatelessRandomUniformV2", Uniform, {}, OpDef::kPassing},
    {"RandomStandardNormal TruncatedNormal RandomUniformInt RandomShuffle Multinomial "
     "StatelessRandomNormal StatelessRandomNormalV2 StatelessTruncatedNormalV2 "
     "StatelessRandomUniformIntV2 StatelessRandomUniformFullIntV2 StatelessMultinomial "
     "StatelessRandomGetKeyCounter RngReadAndSkip",
     [](const Call& op) -> Results { throw Random(op); }},
};

}  // namespace

OpTable RandomOps() { return kOps; }

// A dropout keeps an element if floor(keep_prob + noise) is 1, or if noise >= rate.
Item ConvertNoisy(const Call& op) {
  const int side = std::holds_alternative<Noise>(op.item(0)) ? 0 : 1;
  const auto* noise = op.count() <= 2 ? std::get_if<Noise>(&op.item(side)) : nullptr;
  const std::string_view name = op.node().op;
  if (noise != nullptr && (name == "Add" || name == "AddV2")) {
    return Noise{noise->shape, noise->low + op[1 - side], noise->high + op[1 - side],
                 noise->refusal};
  }
  if (noise != nullptr && name == "Mul" && IsLiteral(op[1 - side], 1)) return *noise;
  if (noise != nullptr && name == "Floor") {
    return ForEveryDraw(*noise, LessEqual(noise->high, Floor(noise->low) + 1), Floor(noise->low));
  }
  if (noise != nullptr && name == "GreaterEqual" && side == 0) {
    return ForEveryDraw(*noise, GreaterEqual(noise->low, op[1]), Scalar(1, DType::kBool));
  }
  Refusal refusal;
  for (const Item& item : op.items()) refusal.Add(RefusalOf(item));
  throw refusal;
}

}  // namespace vivace::tensorflow
