#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "text/text_writer.h"

namespace vivace {

// Numbers to and from text, as TensorFlow has them. The locale plays no part.

// A decimal number, with optional white space around it. T is float, double, or an integer of 32 or
// 64 bits, which must fit. A float may also be hexadecimal, "inf" or "nan".
template <typename T>
std::optional<T> ParseNumber(std::string_view text);

// The parts of a printf conversion.
struct NumberFormat {
  static constexpr int kMostPrecision = 1000;
  char flag = 0;  // None, or one of space, +, - and 0.
  int width = 0;
  int precision = -1;   // Negative for the default.
  char notation = 'f';  // For floats: f, e or g.
};
void AppendNumber(int64_t number, const NumberFormat& format, TextWriter& out);
void AppendNumber(uint64_t number, const NumberFormat& format, TextWriter& out);
void AppendNumber(double number, const NumberFormat& format, TextWriter& out);
// `text` filled up with spaces to the format's width.
void AppendPadded(std::string_view text, const NumberFormat& format, TextWriter& out);

}  // namespace vivace
