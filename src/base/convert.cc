#include "base/convert.h"

#include <limits>
#include <type_traits>

#include "base/half.h"
#include "base/memory.h"
#include "base/visit.h"

namespace vivace {
namespace {

template <typename F>
void VisitConvertible(DType dtype, F&& f) {
  Visit<float, double, int32_t, int64_t, bool, int8_t, uint8_t, int16_t, uint16_t, uint32_t,
        uint64_t, Float16, BFloat16, Complex64>(dtype, f);
}

template <typename To, typename From>
To Truncate(From x) {
  if constexpr (std::is_same_v<To, uint64_t>) {
    if (x >= From{0x1p63} && x < From{0x1p64}) return static_cast<To>(x);
  }
  using Wide =
      std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, int32_t>), int32_t, int64_t>;
  constexpr Wide kLowest = std::numeric_limits<Wide>::min();
  const bool fits = x > static_cast<From>(kLowest) && x < -static_cast<From>(kLowest);
  return static_cast<To>(fits ? static_cast<Wide>(x) : kLowest);
}

template <typename To, typename From>
To ConvertOne(From x) {
  if constexpr (std::is_same_v<From, Float16> || std::is_same_v<From, BFloat16>) {
    return ConvertOne<To>(ToFloat(x));
  } else if constexpr (std::is_same_v<From, Complex64>) {
    return ConvertOne<To>(x.real);
  } else if constexpr (std::is_same_v<To, Float16>) {
    return ToFloat16(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return ToBFloat16(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, Complex64>) {
    return {static_cast<float>(x), 0};
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return Truncate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <typename To, typename From>
void ConvertAll(const From* __restrict from, int64_t count, To* __restrict to) {
  for (int64_t i = 0; i < count; ++i) to[i] = ConvertOne<To>(from[i]);
}

template <typename T>
std::vector<T> ToVector(const TensorView& tensor) {
  std::vector<T> values(static_cast<size_t>(tensor.size()));
  Convert(tensor, {tensor.shape(), values.data()});
  return values;
}

}  // namespace

void Convert(const TensorView& from, const TensorView& to) {
  if (from.dtype() == to.dtype()) return CopyBytes(from.bytes(), from.byte_size(), to.bytes());
  if (from.dtype() == DType::kString || to.dtype() == DType::kString) {
    Fail<InputError>("{} cannot be converted to {}", from.dtype(), to.dtype());
  }
  VisitConvertible(from.dtype(), [&]<typename From>(From) {
    VisitConvertible(to.dtype(), [&]<typename To>(To) {
      ConvertAll(from.data<From>(), from.size(), to.data<To>());
    });
  });
}

Tensor Converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result = Tensor::Uninitialized(dtype, tensor.shape());
  Convert(tensor, result);
  return result;
}

std::vector<int64_t> ToInts(const TensorView& tensor) { return ToVector<int64_t>(tensor); }
std::vector<double> ToDoubles(const TensorView& tensor) { return ToVector<double>(tensor); }

}  // namespace vivace
