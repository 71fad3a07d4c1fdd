#include "ops/math/complex.h"

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

struct BitcastOp {
  static constexpr OpTraits kTraits = {.name = "Bitcast"};
  DType from;
  DType to;

  std::string Attributes() const { return std::string(NameOf(to)); }
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }

  void Infer(Inference& shapes) const {
    Dims dims = shapes.dims(0);
    const auto old_size = static_cast<int64_t>(SizeOf(from));
    const auto new_size = static_cast<int64_t>(SizeOf(to));
    if (old_size > new_size) dims.push_back(old_size / new_size);
    if (old_size < new_size) {
      if (dims.empty() || Differ(dims.back(), new_size / old_size)) {
        Fail<InputError>("{} of shape {} cannot be read as {}", from, dims, to);
      }
      dims.pop_back();
    }
    shapes.Set(0, dims);
  }

  static void Evaluate(Frame& frame) {
    CopyBytes(frame.input(0).bytes(), frame.output().byte_size(), frame.output().bytes());
  }
};

Value Part(Value z, int which) {
  RequireDType(z, DType::kComplex64, "the input");
  return At(Bitcast(z, DType::kFloat32), -1, which);
}

}  // namespace

Value Bitcast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.dtype() == DType::kString || dtype == DType::kString || dtype == DType::kBool) {
    Fail<InputError>("the bytes of {} cannot be read as {}", x.dtype(), dtype);
  }
  return Emit(BitcastOp{x.dtype(), dtype}, {x}, dtype);
}

Value Complex(Value real, Value imaginary) {
  RequireDType(real, DType::kFloat32, "the real part");
  const Value shape = ShapeOf(real + imaginary);
  return Bitcast(Stack({BroadcastTo(real, shape), BroadcastTo(imaginary, shape)}, -1),
                 DType::kComplex64);
}

Value RealPart(Value z) { return Part(z, 0); }

Value ImaginaryPart(Value z) { return Part(z, 1); }

Value Magnitude(Value z) {
  // In double precision, where the squares cannot overflow.
  const auto square = [](Value part) { return Square(Cast(part, DType::kFloat64)); };
  return Cast(Sqrt(square(RealPart(z)) + square(ImaginaryPart(z))), DType::kFloat32);
}

}  // namespace vivace
