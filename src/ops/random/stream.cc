#include "ops/math/unary.h"
#include "ops/random/draws.h"

namespace vivace {
namespace {

void SetStreamShapes(Inference& shapes) {
  shapes.Set(0, {1});
  shapes.Set(1, {2});
}

void Store(const Philox& stream, const Frame& frame) {
  *frame.out<uint64_t>(0) = stream.key;
  frame.out<uint64_t>(1)[0] = stream.low;
  frame.out<uint64_t>(1)[1] = stream.high;
}

struct FreshStreamOp {
  static constexpr OpTraits kTraits = {
      .name = "FreshStream", .has_effects = true, .is_random = true};
  uint32_t number;

  std::string Attributes() const { return std::to_string(number); }
  static void Infer(Inference& shapes) { SetStreamShapes(shapes); }
  void Evaluate(Frame& frame) const { Store(frame.randomness().Next(number), frame); }
};

struct StreamOfSeedOp {
  static constexpr OpTraits kTraits = {.name = "StreamOfSeed"};

  static void Infer(Inference& shapes) {
    SetStreamShapes(shapes);
    shapes.Expect(0, {2}, "the seed");
  }
  static void Evaluate(Frame& frame) {
    constexpr uint64_t kScramblingKey = 0x02461e293ec8f720;
    const int64_t* seed = frame.in<int64_t>(0);
    const Philox plain = {kScramblingKey, static_cast<uint64_t>(seed[0]),
                          static_cast<uint64_t>(seed[1])};
    Store(plain.Derived(), frame);
  }
};

template <typename T>
RandomStream EmitStream(T op, Values inputs) {
  const Values parts = EmitMany(op, std::move(inputs), {DType::kUInt64, DType::kUInt64});
  return {parts[0], parts[1]};
}

}  // namespace

RandomStream FreshStream() {
  return EmitStream(FreshStreamOp{Builder::Current().CountRandomOp()}, {});
}

RandomStream StreamOfSeed(Value seed) {
  return EmitStream(StreamOfSeedOp{}, {Cast(AsIndex(seed), DType::kInt64)});
}

bool IsRandom(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const auto& node) {
    return node->op->traits().is_random ||
           std::ranges::any_of(node->subgraphs, [](const auto& inner) { return IsRandom(*inner); });
  });
}

}  // namespace vivace
