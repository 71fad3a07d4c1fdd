#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "timing/report.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr int kWidth = 860;
constexpr int kLeft = 250;  // Where the axis starts and ends.
constexpr int kRight = 770;
constexpr int kRowHeight = 28;

// A logarithmic axis, on which equal ratios are equal distances.
class Axis {
 public:
  explicit Axis(std::span<const Point> points) {
    for (const Point& point : points) {
      low_ = std::min(low_, std::ranges::min(point.times));
      high_ = std::max(high_, std::ranges::max(point.times));
    }
    const double margin = std::max(1.02, std::pow(high_ / low_, 0.04));
    low_ /= margin;
    high_ *= margin;
  }

  double X(double time) const {
    return kLeft + (kRight - kLeft) * std::log(time / low_) / std::log(high_ / low_);
  }

  // Round numbers, with room between them for their labels.
  std::vector<double> Ticks() const {
    std::vector<double> ticks;
    const double span = high_ / low_;
    const double fine = std::pow(10, std::floor(std::log10((high_ - low_) / 2)));
    for (double time = std::pow(10, std::floor(std::log10(low_))); time < high_;) {
      if (time > low_ && (ticks.empty() || X(time) - X(ticks.back()) > 70)) ticks.push_back(time);
      const double decade = std::pow(10, std::floor(std::log10(time * 1.001)));
      time += span > 200 ? 9 * decade : span > 4 ? decade : fine;
    }
    return ticks;
  }

 private:
  double low_ = HUGE_VAL;
  double high_ = 0;
};

std::string Text(double x, int y, std::string_view attributes, std::string_view text) {
  return fmt::format("<text x=\"{:.0f}\" y=\"{}\" {}>{}</text>\n", x, y, attributes, Markup(text));
}

std::string PlotPoint(const Point& point, const Axis& axis, int y, std::string_view colour) {
  constexpr size_t kLongest = 36;
  const std::string& label = point.label;
  std::string svg =
      Text(kLeft - 12, y + 4, "text-anchor=\"end\"",
           label.size() > kLongest ? "…" + label.substr(label.size() - kLongest) : label);
  for (size_t i = 0; i < point.times.size(); ++i) {
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="3" fill="{}" opacity=".5"/>)",
                       axis.X(point.times[i]), y + 3 * static_cast<int>(i % 5) - 6, colour);
  }
  const double median = Median(point.times);
  svg += fmt::format("\n<path d=\"M{:.1f} {}v22\" stroke=\"#111\" stroke-width=\"1.5\"/>\n",
                     axis.X(median), y - 11);
  return svg + Text(kWidth - 12, y + 4, "text-anchor=\"end\"", Duration(median));
}

// Draws a panel from `y` down, and moves `y` past it.
std::string PlotSeries(const Series& series, int& y) {
  constexpr std::string_view kColours[] = {"#5b6b7f", "#d1242f", "#1a7f37"};  // By verdict.
  std::vector<Point> points = series.points;
  if (series.vivace) points.push_back(*series.vivace);
  const Axis axis(points);
  const int height = kRowHeight * static_cast<int>(points.size());

  std::string svg = Text(12, y + 22, R"(font-weight="bold" font-size="14")", series.title);
  y += 34;
  for (const double tick : axis.Ticks()) {
    svg += fmt::format("<path d=\"M{:.1f} {}v{}\" stroke=\"#dde1e6\"/>", axis.X(tick), y, height);
    svg += Text(axis.X(tick), y + height + 14, R"(text-anchor="middle" fill="#59636e")",
                Duration(tick));
  }
  for (size_t i = 0; i < points.size(); ++i, y += kRowHeight) {
    svg += PlotPoint(
        points[i], axis, y + kRowHeight / 2,
        i < series.points.size() ? kColours[static_cast<int>(points[i].verdict)] : "#0969da");
  }
  y += 26;
  return svg;
}

}  // namespace

std::string PlotRounds(std::span<const Series> all) {
  int height = 0;
  std::string panels;
  for (const Series& series : all) panels += PlotSeries(series, height);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" "
      "font-family=\"sans-serif\" font-size=\"12\" role=\"img\">\n"
      "<title>The time of a call in each round, on a logarithmic scale</title>\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{2}</svg>\n",
      kWidth, height, panels);
}

}  // namespace vivace::cli
