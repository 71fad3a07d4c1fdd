#include "input/number_style.h"

#include <algorithm>

#include "base/fail.h"
#include "text/numbers.h"
#include "text/split.h"

namespace vivace::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";

// With ASCII for the minus sign, the en dash that word processors make of it, and unbroken spaces.
std::string Respelt(std::string_view text) {
  std::string plain(text);
  if (std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; })) {
    constexpr std::pair<std::string_view, const char*> kSigns[] = {
        {"\u2212", "-"}, {"\u2013", "-"}, {"\u00a0", " "},
        {"\u202f", " "}, {"\u2009", " "}, {"\u2019", "'"}};
    plain.clear();
    while (!text.empty()) {
      const auto* sign = std::ranges::find_if(
          kSigns, [&](const auto& one) { return text.starts_with(one.first); });
      const bool known = sign != std::end(kSigns);
      plain += known ? sign->second[0] : text[0];
      text.remove_prefix(known ? sign->first.size() : 1);
    }
  }
  return std::string(StripWhitespace(plain));
}

// Whether the text is a whole number in groups, as 1,234,567 and India's 12,34,567 are.
bool IsGrouped(std::string_view text, char mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  size_t end = text.find_first_not_of(kDigits);
  if (end == 0 || end > 3 || text[0] == '0') return false;
  while (end != text.npos && text[end] == mark) {
    text.remove_prefix(end + 1);
    end = text.find_first_not_of(kDigits);
    if (end == text.npos) return text.size() == 3;
    if (end != 3 && (end != 2 || mark != ',')) return false;
  }
  return false;
}

struct Reading {
  std::string plain;
  char decimal = 0;  // The mark that was taken for each, if there was one.
  char grouping = 0;
};

// The number, if its decimal mark is `decimal`.
std::optional<Reading> Read(const std::string& text, char decimal) {
  const size_t point = text.find(decimal);
  const size_t mark = text.find_first_of(decimal == '.' ? ", '" : ". '");
  Reading reading = {text.substr(0, point)};
  if (mark != text.npos) {
    if (mark > point || !IsGrouped(reading.plain, text[mark])) return std::nullopt;
    std::erase(reading.plain, reading.grouping = text[mark]);
  }
  if (point != text.npos) {
    reading.decimal = decimal;
    reading.plain += '.' + text.substr(point + 1);
  }
  return ParseNumber<double>(reading.plain) ? std::optional(reading) : std::nullopt;
}

}  // namespace

void NumberStyle::Observe(std::string_view text) {
  const std::string number = Respelt(text);
  const std::optional<Reading> english = Read(number, '.');
  const std::optional<Reading> continental = Read(number, ',');
  if (english.has_value() == continental.has_value()) return;
  const Reading& reading = english ? *english : *continental;
  decimal_comma_ |= reading.decimal == ',';
  grouping_comma_ |= reading.grouping == ',';
  grouping_point_ |= reading.grouping == '.';
}

std::string NumberStyle::Plain(std::string_view text) {
  std::string number = Respelt(text);
  const size_t mark = number.find_first_of(",. '");
  if (mark == number.npos) return number;
  const bool commas = decimal_comma_ || grouping_point_;
  if (!commas && number.find_first_of(", '") == number.npos && number.rfind('.') == mark) {
    if (!trusted_point_ && IsGrouped(number, '.')) trusted_point_ = number;
    return number;
  }

  Observe(number);
  if (trusted_point_ && (decimal_comma_ || grouping_point_)) {
    Fail<InputError>("{} has a decimal comma, so {} above it may mean thousands. Write both alike.",
                     Quote(text), Quote(*trusted_point_));
  }
  const std::optional<Reading> english = Read(number, '.');
  const std::optional<Reading> continental = Read(number, ',');
  if (!english) return continental ? continental->plain : number;
  if (!continental || continental->plain == english->plain) return english->plain;
  if (number[mark] == ',' && commas != grouping_comma_) {
    return commas ? continental->plain : english->plain;
  }
  if (number[mark] == '.' && grouping_point_) return continental->plain;
  Fail<InputError>("{} could be {} or {}. {}", Quote(text), english->plain, continental->plain,
                   commas
                       ? "Write all numbers with the same decimal mark, and no other."
                       : "For decimal commas pass --decimal-comma; remove thousands separators.");
}

bool LooksLikeNumber(std::string_view text) {
  const std::string number = Respelt(text);
  return Read(number, '.') || Read(number, ',');
}

}  // namespace vivace::cli
