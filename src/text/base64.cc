#include "text/base64.h"

#include <array>
#include <cstdint>

#include "base/fail.h"

namespace vivace {
namespace {

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr auto kValues = [] {
  std::array<int8_t, 256> values = {};
  values.fill(-1);
  for (int8_t i = 0; i < 64; ++i) values[static_cast<uint8_t>(kDigits[i])] = i;
  return values;
}();

}  // namespace

void AppendBase64(std::string_view bytes, bool pad, TextWriter& out) {
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = (bits << 8) | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) out.Append(kDigits[(bits >> (count - 6)) & 63]);
  }
  if (count == 0) return;
  out.Append(kDigits[(bits << (6 - count)) & 63]);
  if (pad) out.Append(count == 2 ? "==" : "=");
}

void AppendFromBase64(std::string_view text, TextWriter& out) {
  std::string_view digits = text;
  if (text.size() % 4 == 0 && text.ends_with('='))
    digits.remove_suffix(text.ends_with("==") ? 2 : 1);
  if (digits.size() % 4 == 1) Fail<InputError>("{} has the wrong length for base 64", Quote(text));
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : digits) {
    const int8_t value = kValues[static_cast<uint8_t>(digit)];
    if (value < 0) {
      Fail<InputError>("{} is not base 64 for URLs (with - and _): it holds {}", Quote(text),
                       Quote({&digit, 1}));
    }
    bits = (bits << 6) | value;
    count += 6;
    if (count >= 8) out.Append(static_cast<char>(bits >> (count -= 8)));
  }
}

}  // namespace vivace
