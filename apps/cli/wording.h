#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "formats/json.h"

namespace vivace::cli {

// Text and numbers made fit to show.

// Malformed UTF-8 becomes U+FFFD.
std::string WellFormed(std::string_view text);
// Also, control characters other than those in `kept` become escapes: a file must not be able to
// drive the terminal.
std::string Printable(std::string_view text, std::string_view kept = "");
// Printable, and safe as text or a quoted attribute in HTML and SVG.
std::string Markup(std::string_view text);
inline Json JsonText(std::string_view text) { return Json(WellFormed(text)); }

template <typename Items, typename F>
Json JsonList(const Items& items, F convert) {
  Json::Array list;
  for (const auto& item : items) list.push_back(convert(item));
  return Json(std::move(list));
}

std::string Duration(double seconds);  // "1.23 ms"
std::string Amount(double number);     // "45.6 k"
std::string WithCommas(int64_t number);
std::string Count(int64_t number, std::string_view noun);  // "1 row", "2 rows"
std::string Join(std::span<const std::string> items, std::string_view separator = ", ");

// In lower case, without the dot. Empty if there is none.
std::string ExtensionOf(std::string_view path);
std::string Lowercase(std::string_view text);

}  // namespace vivace::cli
