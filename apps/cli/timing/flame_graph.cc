#include "timing/flame_graph.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "text/encoding.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr int kWidth = 1200;
constexpr int kMargin = 10;
constexpr int kRowHeight = 22;
constexpr int kTitleHeight = 36;
constexpr double kCharacterWidth = 7.3;  // Of a 12-pixel monospace font.

int Depth(const Flame& flame) {
  int deepest = 0;
  for (const Flame& child : flame.children) deepest = std::max(deepest, Depth(child));
  return 1 + deepest;
}

std::string Colour(const Flame& flame, bool compared) {
  if (!compared) {
    size_t hash = 0;
    for (const char c : flame.name) hash = hash * 31 + static_cast<unsigned char>(c);
    return fmt::format("hsl({},90%,68%)", 8 + hash % 45);
  }
  // Full strength at twice or half the time.
  const double before = flame.seconds_before.value_or(0);
  const double change = before > 0 ? std::clamp(std::log2(flame.seconds / before), -1.0, 1.0) : 1;
  return fmt::format("hsl({},{:.0f}%,{:.0f}%)", change > 0 ? 0 : 215,
                     90 * std::sqrt(std::abs(change)), 88 - 22 * std::abs(change));
}

std::string Fitted(const std::string& text, double width) {
  const auto room = static_cast<size_t>(std::max(0.0, width - 8) / kCharacterWidth);
  if (CountUtf8Characters(text) <= room) return text;
  if (room < 3) return {};
  size_t end = 0;
  for (size_t i = 1; i < room; ++i) end += FirstCharacter(std::string_view(text).substr(end)).size;
  return text.substr(0, end) + "…";
}

void Draw(const Flame& flame, double x, double width, int y, bool compared, std::string& svg) {
  if (!(width >= 0.1)) return;
  std::string text = fmt::format("{}: {}", Printable(flame.name), Duration(flame.seconds));
  if (compared) text += flame.seconds_before ? ", was " + Duration(*flame.seconds_before) : ", new";
  svg += fmt::format(
      R"(<g><title>{}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}" )"
      R"(stroke="#fff"/><text x="{:.1f}" y="{}">{}</text></g>)"
      "\n",
      Markup(text), x, y, width, kRowHeight, Colour(flame, compared), x + 4, y + 15,
      Markup(Fitted(text, width)));
  double total = 0;
  for (const Flame& child : flame.children) total += child.seconds;
  for (const Flame& child : flame.children) {
    const double part = width * child.seconds / std::max({total, flame.seconds, 1e-30});
    Draw(child, x, part, y - kRowHeight, compared, svg);
    x += part;
  }
}

}  // namespace

std::string FlameGraph(const Flame& root, bool compared) {
  const int height = kTitleHeight + Depth(root) * kRowHeight + kMargin;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="monospace" font-size="12"><rect width="100%" height="100%" fill="#fff"/>)"
      R"(<text x="{2}" y="22" font-size="14">The time of one call, by layer and step{3}</text>)"
      "\n",
      kWidth, height, kMargin, compared ? ". Red is slower than before, and blue faster." : "");
  Draw(root, kMargin, kWidth - 2 * kMargin, height - kMargin - kRowHeight, compared, svg);
  return svg + "</svg>\n";
}

}  // namespace vivace::cli
