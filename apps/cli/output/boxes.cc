// A detector's confident boxes.

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/files.h"
#include "output/drawing.h"
#include "output/records.h"
#include "output/writers.h"
#include "wording.h"

namespace vivace::cli {
namespace {

class Boxes final : public Writer {
 public:
  Boxes(std::map<std::string, int> roles, std::vector<std::string> labels,
        const OutputOptions& options, const std::string& format)
      : roles_(std::move(roles)),
        labels_(std::move(labels)),
        options_(options),
        records_(format, options.path, "detections") {}

  void Add(const Result& result) override {
    const int64_t rows = result.outputs[roles_.at("boxes")].rows();
    for (int64_t row = 0; row < rows; ++row) {
      const std::vector<Detection> detections = DetectionsOf(result, row, rows);
      for (const Detection& detection : detections) AddRecord(result.Caption(row), detection);
      if (options_.draw.empty()) continue;
      if (!drawing_.empty() || result.inputs.empty() || !IsFile(result.inputs[0].caption)) {
        throw UsageError("--draw needs one picture as the input");
      }
      drawing_ = DrawDetections(result.inputs[0].caption, detections);
    }
  }

  void Finish() override {
    if (!drawing_.empty()) ReplaceFile(options_.draw, drawing_);
    records_.Finish();
  }

 private:
  std::vector<Detection> DetectionsOf(const Result& result, int64_t row, int64_t rows) const {
    const auto part = [&](const std::string& role) -> std::vector<double> {
      if (!roles_.contains(role)) return {};
      const std::vector<double> all = result.outputs[roles_.at(role)].Reals();
      const int64_t width = std::ssize(all) / rows;
      return {all.begin() + row * width, all.begin() + (row + 1) * width};
    };
    const std::vector<double> boxes = part("boxes");
    const std::vector<double> classes = part("classes");
    const std::vector<double> scores = part("scores");
    const std::vector<double> count = part("count");
    if (boxes.size() != 4 * scores.size() || classes.size() != scores.size()) {
      Fail<UnsupportedError>(
          "the detector does not give a box, a class and a score for each object");
    }
    std::vector<Detection> detections;
    for (size_t i = 0; i < scores.size(); ++i) {
      if (!count.empty() && static_cast<double>(i) >= count[0]) break;
      if (!(scores[i] >= options_.min_score && classes[i] > -0.5 && classes[i] < 1e9)) continue;
      const auto number = static_cast<size_t>(std::lround(classes[i]));
      const bool named = number < labels_.size() && !labels_[number].empty();
      detections.push_back({number, named ? labels_[number] : std::to_string(number), scores[i],
                            boxes[4 * i], boxes[4 * i + 1], boxes[4 * i + 2], boxes[4 * i + 3]});
    }
    return detections;
  }

  void AddRecord(const std::string& caption, const Detection& detection) {
    const auto number = [&](double x) {
      return records_.format() == "table" ? fmt::format("{:.3f}", x) : Json(x).Dump();
    };
    records_.Add({{"input", caption, true},
                  {"class", std::to_string(detection.number)},
                  {"label", detection.label, true},
                  {"score", number(detection.score)},
                  {"top", number(detection.top)},
                  {"left", number(detection.left)},
                  {"bottom", number(detection.bottom)},
                  {"right", number(detection.right)}});
  }

  std::map<std::string, int> roles_;
  std::vector<std::string> labels_;
  OutputOptions options_;
  Records records_;
  std::string drawing_;
};

}  // namespace

std::unique_ptr<Writer> BoxWriter(std::map<std::string, int> roles, std::vector<std::string> labels,
                                  const OutputOptions& options, const std::string& format) {
  return std::make_unique<Boxes>(std::move(roles), std::move(labels), options, format);
}

}  // namespace vivace::cli
