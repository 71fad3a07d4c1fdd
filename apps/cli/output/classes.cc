// A classifier's best classes.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "output/records.h"
#include "output/writers.h"
#include "text/numbers.h"
#include "text/split.h"
#include "wording.h"

namespace vivace::cli {
namespace {

class Classes final : public Writer {
 public:
  Classes(std::vector<std::string> labels, int64_t top, const std::string& format,
          const std::string& path)
      : labels_(std::move(labels)), top_(top), records_(format, path, "classes") {}

  void Add(const Result& result) override {
    const Output& output = ScoresOf(result);
    const std::vector<double> all = output.Reals();
    const int64_t width = output.values.dim(-1);
    for (int64_t row = 0; row < output.rows(); ++row) {
      std::vector<double> scores(all.begin() + row * width, all.begin() + (row + 1) * width);
      if (width == 1 && labels_.size() == 2) scores.insert(scores.begin(), 1 - scores[0]);
      AddRow(result.Caption(row), scores);
    }
  }
  void Finish() override { records_.Finish(); }

 private:
  // The first output that has a score for each label. One score may decide between two.
  const Output& ScoresOf(const Result& result) const {
    std::vector<std::string> shapes;
    for (const Output& output : result.outputs) {
      const TensorView& values = output.values;
      shapes.push_back(fmt::format("{} is {}", Quote(output.spec.name), values.shape()));
      if (values.dtype() == DType::kString || !output.splits.empty() || values.rank() < 2) continue;
      const int64_t width = values.dim(-1);
      const bool fits =
          labels_.empty() || width == std::ssize(labels_) || (width == 1 && labels_.size() == 2);
      if (fits && values.size() == values.dim(0) * width) return output;
    }
    Fail<InputError>("no output has a score for each {}: {}",
                     labels_.empty() ? "class" : "of the " + Count(std::ssize(labels_), "label"),
                     Join(shapes));
  }

  void AddRow(const std::string& caption, const std::vector<double>& scores) {
    std::vector<size_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](size_t i) { return std::isnan(scores[i]) ? -HUGE_VAL : scores[i]; };
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return key(a) > key(b); });
    order.resize(std::min<size_t>(order.size(), top_));

    const bool is_table = records_.format() == "table";
    for (const size_t i : order) {
      std::vector<Field> record = {{"input", is_table && i != order[0] ? "" : caption, true},
                                   {"class", std::to_string(i)}};
      if (!labels_.empty()) record.push_back({"label", labels_[i], true});
      record.push_back(
          {"score", is_table ? fmt::format("{:.4f}", scores[i]) : Json(scores[i]).Dump()});
      records_.Add(record);
    }
  }

  std::vector<std::string> labels_;
  int64_t top_;
  Records records_;
};

}  // namespace

std::unique_ptr<Writer> ClassWriter(std::vector<std::string> labels, int64_t top,
                                    const std::string& format, const std::string& path) {
  return std::make_unique<Classes>(std::move(labels), top, format, path);
}

std::vector<std::string> ReadLabels(const std::string& path) try {
  constexpr uint32_t kMostClasses = 1'000'000;
  std::vector<std::string> lines;
  LineReader reader(path);
  for (std::string line; reader.Next(line);) lines.emplace_back(StripWhitespace(line));
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  if (lines.empty()) Fail<InputError>("it has no labels");

  std::vector<std::string> numbered;
  for (const std::string_view line : lines) {
    const size_t gap = line.find_first_of(" \t:");
    const std::optional<uint32_t> number = ParseNumber<uint32_t>(line.substr(0, gap));
    if (gap == line.npos || !number || *number < numbered.size() || *number > kMostClasses)
      return lines;
    numbered.resize(*number);
    numbered.emplace_back(StripWhitespace(line.substr(gap + 1)));
  }
  // Names such as "10 mph" and "20 mph" are not numbers of classes.
  return lines[0].starts_with('0') || lines[0].starts_with("1 ") ? numbered : lines;
} catch (const Error&) {
  RethrowWithContext(path);
}

}  // namespace vivace::cli
