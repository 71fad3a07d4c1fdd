#pragma once

// From Philox's bits to numbers, in the ways of TensorFlow's kernels.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/philox.h"
#include "ops/common.h"
#include "ops/random/random.h"

namespace vivace::draws {

// Every op here takes the stream as its first two inputs.
inline Values Operands(const RandomStream& stream, const Values& others) {
  RequireDType(stream.key, DType::kUInt64, "the key");
  RequireDType(stream.counter, DType::kUInt64, "the counter");
  Values operands = {stream.key, stream.counter};
  operands.insert(operands.end(), others.begin(), others.end());
  return operands;
}

inline void CheckStream(const Inference& shapes) {
  shapes.Expect(0, {1}, "the key");
  shapes.Expect(1, {2}, "the counter");
}

// The sizes that input 2 asks for.
inline Dims AskedDims(const Inference& shapes) {
  CheckStream(shapes);
  shapes.Ranked(2, 1, "the shape");
  const Dims dims = shapes.contents(2);
  if (std::ranges::any_of(dims, [](Dim dim) { return dim.known() && dim.value() < 0; })) {
    Fail<InputError>("it is asked for numbers of shape {}", dims);
  }
  return dims;
}

inline Philox StreamOf(const Frame& frame) {
  return {*frame.in<uint64_t>(0), frame.in<uint64_t>(1)[0], frame.in<uint64_t>(1)[1]};
}

// The bits become the mantissa of a number from 1 to 2.
inline float UnitFloat(uint32_t bits) {
  return std::bit_cast<float>(0x3f800000U | (bits & 0x7fffffU)) - 1;
}
inline double UnitDouble(uint32_t high, uint32_t low) {
  return std::bit_cast<double>(Philox::Join(low, 0x3ff00000U | (high & 0xfffffU))) - 1;
}

// What one block gives: four floats, or two doubles.
template <typename T>
using Group = std::array<T, sizeof(Philox::Block) / sizeof(T)>;

template <typename T>
Group<T> Uniforms(Philox& stream) {
  const Philox::Block x = stream.Next();
  if constexpr (std::is_same_v<T, float>) {
    return {UnitFloat(x[0]), UnitFloat(x[1]), UnitFloat(x[2]), UnitFloat(x[3])};
  } else {
    return {UnitDouble(x[0], x[1]), UnitDouble(x[2], x[3])};
  }
}

// By the Box-Muller transform.
template <typename T>
Group<T> Normals(Philox& stream) {
  Group<T> x = Uniforms<T>(stream);
  for (size_t i = 0; i < x.size(); i += 2) {
    const T radius = std::sqrt(-2 * std::log(std::max(x[i], static_cast<T>(1e-7))));
    const auto angle = static_cast<T>(2 * std::numbers::pi * x[i + 1]);
    x[i] = radius * std::sin(angle);
    x[i + 1] = radius * std::cos(angle);
  }
  return x;
}

}  // namespace vivace::draws
