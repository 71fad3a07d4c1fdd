#include "ops/quantized/quantize.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/common.h"
#include "text/hash.h"

namespace vivace {
namespace {

// `quantization` as QuantizationOp wants it.
Quantization Checked(Quantization quantization, Value x) {
  const size_t count = quantization.scales.size();
  if (count == 0 || quantization.zero_points.size() != count) {
    Fail<InputError>("it is quantized with {} scales and {} zero points", count,
                     quantization.zero_points.size());
  }
  for (const float scale : quantization.scales) {
    if (!std::isfinite(scale) || scale < 0) Fail<InputError>("it has the scale {}", scale);
  }
  for (const int64_t zero : quantization.zero_points) {
    if (zero != static_cast<int32_t>(zero)) Fail<InputError>("it has the zero point {}", zero);
  }
  quantization.axis = count == 1 ? 0 : ResolveAxis(quantization.axis, x.rank());
  return quantization;
}

// Sets each element of `to` to map(that of `from`, its scale, its zero point).
template <typename From, typename To, typename F>
void MapElements(const QuantizationOp& op, const TensorView& from, To* to, const F& map) {
  const Quantization& parameters = op.quantization;
  const AroundAxis around =
      op.per_axis() ? AroundAxis(from.shape(), parameters.axis) : AroundAxis({1, from.size()}, 0);
  const From* x = from.data<From>();
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (int64_t channel = 0; channel < around.length; ++channel) {
      const float scale = parameters.scales[channel];
      const auto zero = static_cast<double>(parameters.zero_points[channel]);
      for (int64_t i = 0; i < around.inner; ++i) *to++ = map(*x++, scale, zero);
    }
  }
}

template <typename T>
T Quantized(float x, float scale, double zero) {
  using Limits = std::numeric_limits<T>;
  const float steps = std::isnan(x) ? 0 : std::nearbyint(x / scale);
  return static_cast<T>(std::clamp<double>(steps + zero, Limits::lowest(), Limits::max()));
}

template <typename T>
uint64_t Digest(const std::vector<T>& values) {
  return Fingerprint64({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

Value EmitDequantize(Value x, const Quantization& quantization, bool dynamic_range) {
  if (!IsInteger(x.dtype())) Fail<InputError>("it takes integers, not {}", x.dtype());
  const Quantization checked = Checked(quantization, x);
  // This keeps the builder from folding small weights into floats.
  if (x.literal() != nullptr && !x.info().quantization) {
    x.info().quantization = std::make_shared<const Quantization>(checked);
  }
  return Emit(DequantizeOp{{{}, checked}, dynamic_range}, {x}, DType::kFloat32);
}

}  // namespace

std::string ToString(const Quantization& quantization) {
  if (quantization.scales.size() == 1) {
    return fmt::format("scale={}, zero={}", quantization.scales[0], quantization.zero_points[0]);
  }
  return fmt::format("axis={}, #{:016x}{:016x}", quantization.axis, Digest(quantization.scales),
                     Digest(quantization.zero_points));
}

void QuantizationOp::Infer(Inference& shapes) const {
  Dims dims = shapes.dims(0);
  if (per_axis()) {
    dims[ResolveAxis(quantization.axis, dims.size())] = std::ssize(quantization.scales);
    dims = shapes.Expect(0, dims, "a tensor with a scale for each channel");
  }
  shapes.Set(0, dims);
}

std::string QuantizeOp::Attributes() const {
  return fmt::format("{}, {}", to, ToString(quantization));
}

void QuantizeOp::Evaluate(Frame& frame) const {
  Visit<int8_t, uint8_t, int16_t, uint16_t, int32_t>(to, [&]<typename T>(T) {
    MapElements<float>(*this, frame.input(0), frame.out<T>(), Quantized<T>);
  });
}

std::string DequantizeOp::Attributes() const {
  return ToString(quantization) + (dynamic_range ? ", dynamic_range" : "");
}

void DequantizeOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  Visit<int8_t, uint8_t, int16_t, uint16_t, int32_t, int64_t>(x.dtype(), [&]<typename T>(T) {
    MapElements<T>(*this, x, frame.out<float>(), [](T integer, float scale, double zero) {
      return static_cast<float>(scale * (static_cast<double>(integer) - zero));
    });
  });
}

Value Quantize(Value x, DType dtype, const Quantization& quantization) {
  if (!IsInteger(dtype) || dtype > DType::kInt32) {
    Fail<UnsupportedError>("numbers are not quantized to {}", dtype);
  }
  const Quantization checked = Checked(quantization, x);
  if (std::count(checked.scales.begin(), checked.scales.end(), 0) > 0) {
    Fail<InputError>("its result has the scale 0");
  }
  const Value real = Cast(WidenedFloat(x), DType::kFloat32);
  const Value result = Emit(QuantizeOp{{{}, checked}, dtype}, {real}, dtype);
  result.info().quantization = std::make_shared<const Quantization>(checked);
  return result;
}

Value Dequantize(Value x, const Quantization& quantization) {
  return EmitDequantize(x, quantization, false);
}

Value DequantizeDynamic(Value weights, const Quantization& quantization) {
  return EmitDequantize(weights, quantization, true);
}

}  // namespace vivace
