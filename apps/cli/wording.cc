#include "wording.h"

#include <cmath>

#include "base/fail.h"
#include "text/encoding.h"
#include "text/letter_case.h"

namespace vivace::cli {
namespace {

std::string Rewrite(std::string_view text, bool escape_controls, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    const auto [code, size] = FirstCharacter(text);
    const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    if (code == Character::kMalformed) {
      result += "\ufffd";
    } else if (control && escape_controls && kept.find(text[0]) == kept.npos) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return result;
}

// Three digits, in the first unit that needs no more. Each unit is 1000 of the one before.
std::string Scaled(double number, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; std::abs(number) >= 999.5 && unit + 1 != units.end(); ++unit) number /= 1000;
  const int decimals = std::abs(number) >= 99.95 || number == 0 ? 0
                       : std::abs(number) >= 9.995              ? 1
                                                                : 2;
  return fmt::format("{:.{}f}{}", number, decimals, *unit);
}

}  // namespace

std::string WellFormed(std::string_view text) { return Rewrite(text, false, ""); }

std::string Printable(std::string_view text, std::string_view kept) {
  return Rewrite(text, true, kept);
}

std::string Markup(std::string_view text) {
  std::string result;
  for (const char c : Printable(text)) {
    const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    result += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return result;
}

std::string Duration(double seconds) { return Scaled(seconds * 1e9, {" ns", " µs", " ms", " s"}); }

std::string Amount(double number) { return Scaled(number, {"", " k", " M", " G", " T"}); }

std::string WithCommas(int64_t number) {
  std::string text = std::to_string(number);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string Count(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", WithCommas(number), noun, number == 1 ? "" : "s");
}

std::string Join(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator) += item;
  return text;
}

std::string ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot != path.npos && path[dot] == '.' ? Lowercase(path.substr(dot + 1)) : "";
}

std::string Lowercase(std::string_view text) {
  TextPool pool;
  TextWriter writer(pool);
  AppendLowerUtf8(text, writer, false);
  return std::string(writer.Finish());
}

}  // namespace vivace::cli
