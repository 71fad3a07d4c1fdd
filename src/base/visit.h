#pragma once

#include "base/fail.h"
#include "vivace/dtype.h"

namespace vivace {

// Calls `f(T{})` for the one of Ts that is `dtype`'s element type, as in
//   Visit<float, double>(x.dtype(), [&]<typename T>(T) { ... });
// Throws UnsupportedError if none is.
template <typename... Ts, typename F>
void Visit(DType dtype, F&& f) {
  if (!((dtype == kDTypeOf<Ts> && (f(Ts{}), true)) || ...)) {
    Fail<UnsupportedError>("it is not computed for {}", dtype);
  }
}

template <typename F>
void VisitFloat(DType dtype, F&& f) {
  Visit<float, double>(dtype, f);
}

// The four types that arithmetic is done in. Builders widen the others to these.
template <typename F>
void VisitNumber(DType dtype, F&& f) {
  Visit<float, double, int32_t, int64_t>(dtype, f);
}

// For loops that only move elements: calls `f` with some type of the same size as `dtype`'s.
template <typename F>
void VisitBySize(DType dtype, F&& f) {
  switch (SizeOf(dtype)) {
    case 1:
      return f(uint8_t{});
    case 2:
      return f(uint16_t{});
    case 4:
      return f(uint32_t{});
    case 8:
      return f(uint64_t{});
    default:
      return f(std::string_view{});
  }
}

}  // namespace vivace
