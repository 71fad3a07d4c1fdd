#include "text/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <type_traits>

#include "text/split.h"

namespace vivace {
namespace {

// For a number that from_chars finds out of range: whether it is too large, rather than too small.
bool Overflows(std::string_view text) {
  const size_t mark =
      std::min(text.find_first_of(text.find('p') != text.npos ? "p" : "eEP"), text.size());
  const std::string_view digits = text.substr(0, mark);
  const auto point = static_cast<double>(std::min(digits.find('.'), digits.size()));
  const double scale = point - static_cast<double>(digits.find_first_not_of("0."));
  const std::string_view exponent = text.substr(std::min(mark + 1, text.size()));
  if (exponent.size() > 15) return exponent[0] != '-';
  return scale + ParseNumber<double>(exponent).value_or(0) > 0;
}

template <typename T>
std::optional<T> ParseUnsignedFloat(std::string_view text) {
  auto format = std::chars_format::general;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    format = std::chars_format::hex;
    text.remove_prefix(2);
  }
  if (text.empty() || text[0] == '-') return std::nullopt;
  T number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format);
  if (end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return number;
  return Overflows(text) ? std::numeric_limits<T>::infinity() : 0;
}

void AppendRepeated(char byte, int64_t count, TextWriter& out) {
  for (; count > 0; --count) out.Append(byte);
}

void AppendSigned(bool negative, std::string_view digits, const NumberFormat& format,
                  TextWriter& out) {
  const bool shows_sign = negative || format.flag == '+' || format.flag == ' ';
  const int64_t gap = format.width - static_cast<int64_t>(digits.size()) - (shows_sign ? 1 : 0);
  const bool zeros = format.flag == '0' && digits[0] <= '9';
  if (!zeros && format.flag != '-') AppendRepeated(' ', gap, out);
  if (shows_sign) out.Append(negative ? '-' : format.flag);
  if (zeros) AppendRepeated('0', gap, out);
  out.Append(digits);
  if (format.flag == '-') AppendRepeated(' ', gap, out);
}

void AppendInteger(bool negative, uint64_t magnitude, const NumberFormat& format, TextWriter& out) {
  char digits[20];
  AppendSigned(negative, {digits, std::to_chars(digits, std::end(digits), magnitude).ptr}, format,
               out);
}

}  // namespace

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  text = StripWhitespace(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if constexpr (std::is_floating_point_v<T>) {
    const bool negative = text.starts_with('-');
    const std::optional<T> magnitude = ParseUnsignedFloat<T>(text.substr(negative ? 1 : 0));
    return negative && magnitude ? -*magnitude : magnitude;
  } else {
    T number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
  }
}
template std::optional<float> ParseNumber(std::string_view);
template std::optional<double> ParseNumber(std::string_view);
template std::optional<int32_t> ParseNumber(std::string_view);
template std::optional<int64_t> ParseNumber(std::string_view);
template std::optional<uint32_t> ParseNumber(std::string_view);
template std::optional<uint64_t> ParseNumber(std::string_view);

void AppendNumber(int64_t number, const NumberFormat& format, TextWriter& out) {
  const auto bits = static_cast<uint64_t>(number);
  AppendInteger(number < 0, number < 0 ? 0 - bits : bits, format, out);
}

void AppendNumber(uint64_t number, const NumberFormat& format, TextWriter& out) {
  NumberFormat unsigned_format = format;
  if (format.flag == '+' || format.flag == ' ') unsigned_format.flag = 0;
  AppendInteger(false, number, unsigned_format, out);
}

void AppendNumber(double number, const NumberFormat& format, TextWriter& out) {
  char digits[NumberFormat::kMostPrecision + 320];  // The largest double has 309 before its point.
  const auto notation = format.notation == 'f'   ? std::chars_format::fixed
                        : format.notation == 'e' ? std::chars_format::scientific
                                                 : std::chars_format::general;
  const int precision = format.precision < 0 ? 6 : format.precision;
  char* end = std::to_chars(digits, std::end(digits), std::abs(number), notation, precision).ptr;
  AppendSigned(std::signbit(number), {digits, end}, format, out);
}

void AppendPadded(std::string_view text, const NumberFormat& format, TextWriter& out) {
  const int64_t gap = format.width - static_cast<int64_t>(text.size());
  if (format.flag != '-') AppendRepeated(' ', gap, out);
  out.Append(text);
  if (format.flag == '-') AppendRepeated(' ', gap, out);
}

}  // namespace vivace
