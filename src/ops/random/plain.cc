// Distributions that have no parameters, and fill their output in order.

#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/random/draws.h"

namespace vivace {
namespace {

using draws::Group;

// `next(i)` gives the elements of group i.
template <typename T, typename F>
void FillInGroups(std::span<T> out, F next) {
  constexpr size_t kSize = Group<T>().size();
  const size_t whole = out.size() / kSize;
  for (size_t i = 0; i < whole; ++i) std::ranges::copy(next(i), out.begin() + i * kSize);
  if (const size_t rest = out.size() % kSize)
    std::copy_n(next(whole).begin(), rest, out.end() - rest);
}

template <typename T>
Group<T> TruncatedNormals(Philox stream) {
  Group<T> kept;
  for (size_t count = 0;;) {
    for (const T x : draws::Normals<T>(stream)) {
      if (std::abs(x) < 2) kept[count++] = x;
      if (count == kept.size()) return kept;
    }
  }
}

struct FloatsOp {
  static constexpr OpTraits kTraits = {.name = "RandomFloats", .shape_inputs = 0b100};
  enum Kind : uint8_t { kUniform, kNormal, kTruncatedNormal };
  Kind kind;

  std::string Attributes() const { return std::array{"uniform", "normal", "truncated"}[kind]; }
  static void Infer(Inference& shapes) { shapes.Set(0, draws::AskedDims(shapes)); }
  void Evaluate(Frame& frame) const {
    VisitFloat(frame.output().dtype(), [&]<typename T>(T) {
      const std::span<T> out = frame.output().values<T>();
      Philox stream = draws::StreamOf(frame);
      if (kind == kUniform) FillInGroups(out, [&](size_t) { return draws::Uniforms<T>(stream); });
      if (kind == kNormal) FillInGroups(out, [&](size_t) { return draws::Normals<T>(stream); });
      if (kind != kTruncatedNormal) return;
      constexpr size_t kBlocksPerGroup = 64 * Group<T>().size();
      FillInGroups(out, [&](size_t group) {
        return TruncatedNormals<T>(stream.Skipped(group * kBlocksPerGroup));
      });
    });
  }
};

// Inputs 3 and 4 are the bounds, if there are any.
struct IntegersOp {
  static constexpr OpTraits kTraits = {.name = "RandomIntegers", .shape_inputs = 0b100};

  static void Infer(Inference& shapes) {
    for (int i = 3; i < shapes.input_count(); ++i) shapes.Expect(i, {}, "a bound");
    shapes.Set(0, draws::AskedDims(shapes));
  }
  static void Evaluate(Frame& frame) {
    Visit<int32_t, uint32_t, int64_t, uint64_t>(frame.output().dtype(), [&]<typename T>(T) {
      using Bits = std::make_unsigned_t<T>;
      const std::span<T> out = frame.output().values<T>();
      Philox stream = draws::StreamOf(frame);
      FillInGroups(out, [&](size_t) { return std::bit_cast<Group<T>>(stream.Next()); });
      if (!frame.has_input(3) || out.empty()) return;
      const T low = *frame.in<T>(3);
      const T high = *frame.in<T>(4);
      if (low >= high) Fail<InputError>("there is no integer from {} to below {}", low, high);
      const Bits range = static_cast<Bits>(high) - static_cast<Bits>(low);
      for (T& x : out) x = static_cast<T>(static_cast<Bits>(low) + static_cast<Bits>(x) % range);
    });
  }
};

Value Floats(FloatsOp::Kind kind, const RandomStream& stream, Value shape, DType dtype) {
  if (!IsFloat(dtype)) Fail<InputError>("it draws floats, not {}", dtype);
  const DType wide = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  return Cast(Emit(FloatsOp{kind}, draws::Operands(stream, {AsIndex(shape)}), wide), dtype);
}

Value Integers(const RandomStream& stream, const Values& operands, DType dtype) {
  if (!IsInteger(dtype) || SizeOf(dtype) < 4) Fail<InputError>("it does not draw {}", dtype);
  return Emit(IntegersOp{}, draws::Operands(stream, operands), dtype);
}

}  // namespace

Value Uniform(const RandomStream& stream, Value shape, DType dtype) {
  if (dtype != DType::kFloat16 && dtype != DType::kBFloat16) {
    return Floats(FloatsOp::kUniform, stream, shape, dtype);
  }
  const double steps = dtype == DType::kFloat16 ? 1024 : 128;
  const Value bits =
      And(RandomBits(stream, shape, DType::kInt32), Scalar(steps - 1, DType::kInt32));
  return Cast(Cast(bits, DType::kFloat32) / steps, dtype);
}

Value Normal(const RandomStream& stream, Value shape, DType dtype) {
  return Floats(FloatsOp::kNormal, stream, shape, dtype);
}

Value TruncatedNormal(const RandomStream& stream, Value shape, DType dtype) {
  return Floats(FloatsOp::kTruncatedNormal, stream, shape, dtype);
}

Value RandomBits(const RandomStream& stream, Value shape, DType dtype) {
  return Integers(stream, {AsIndex(shape)}, dtype);
}

Value UniformIntegers(const RandomStream& stream, Value shape, Value low, Value high) {
  RequireSameDType(low, high);
  return Integers(stream, {AsIndex(shape), low, high}, low.dtype());
}

bool IsUniform(Value x) {
  const auto* op = x.node().As<FloatsOp>();
  return op != nullptr && op->kind == FloatsOp::kUniform;
}

}  // namespace vivace
