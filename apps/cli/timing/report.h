#pragma once

#include <span>
#include <string>

#include "timing/comparison.h"

namespace vivace::cli {

// An SVG picture with a panel for each series: every round's time, and their median.
std::string PlotRounds(std::span<const Series> all);

// A page with the plots and the tables. It has no script, and refers to no other file.
std::string HtmlReport(const Comparison& comparison);

}  // namespace vivace::cli
