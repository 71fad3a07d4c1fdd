// `vivace verify --precision`: what narrowing a model's weights costs, and what it gains.

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/convert.h"
#include "commands.h"
#include "input/feed.h"
#include "input/samples.h"
#include "terminal.h"
#include "timing/statistics.h"
#include "verify_calls.h"
#include "wording.h"

namespace vivace::cli {
namespace {

// How far one output is from what the model gives with its own weights. A vector is a line along
// the last axis, such as an embedding or the scores of the classes.
class Loss {
 public:
  void Add(const Tensor& narrow, const Tensor& exact) {
    if (exact.dtype() == DType::kString || !IsFloat(exact.dtype()) ||
        narrow.shape() != exact.shape()) {
      return AddLabels(narrow, exact);
    }
    const std::vector<double> ours = ToDoubles(narrow);
    const std::vector<double> theirs = ToDoubles(exact);
    const int64_t length = exact.rank() > 1 ? exact.dim(-1) : 1;
    for (int64_t at = 0; at < exact.size(); at += length) {
      AddVector(std::span(ours).subspan(at, length), std::span(theirs).subspan(at, length));
    }
  }

  // Each is NaN if it does not apply.
  double largest() const { return numbers_ ? largest_ : NAN; }
  double relative() const {
    return squared_errors_ == 0 && numbers_ ? 0 : std::sqrt(squared_errors_ / squares_);
  }
  double lowest_cosine() const { return lowest_cosine_; }
  double agreement() const { return agreeing_ / choices_; }

 private:
  void AddLabels(const Tensor& narrow, const Tensor& exact) {
    const size_t size = SizeOf(exact.dtype());
    choices_ += static_cast<double>(exact.size());
    for (int64_t i = 0; narrow.shape() == exact.shape() && i < exact.size(); ++i) {
      const bool same =
          exact.dtype() == DType::kString
              ? narrow.data<std::string_view>()[i] == exact.data<std::string_view>()[i]
              : std::equal(exact.bytes() + i * size, exact.bytes() + (i + 1) * size,
                           narrow.bytes() + i * size);
      agreeing_ += same ? 1 : 0;
    }
  }

  void AddVector(std::span<const double> ours, std::span<const double> theirs) {
    double product = 0;
    double our_squares = 0;
    double their_squares = 0;
    numbers_ = true;
    for (size_t i = 0; i < ours.size(); ++i) {
      if (!std::isfinite(theirs[i])) continue;
      const double error = std::isnan(ours[i]) ? INFINITY : std::abs(ours[i] - theirs[i]);
      largest_ = std::max(largest_, error);
      squared_errors_ += error * error;
      product += ours[i] * theirs[i];
      our_squares += ours[i] * ours[i];
      their_squares += theirs[i] * theirs[i];
    }
    squares_ += their_squares;
    if (ours.size() < 2) return;
    lowest_cosine_ = std::fmin(lowest_cosine_, product / std::sqrt(our_squares * their_squares));
    const auto top = [](std::span<const double> x) {
      return std::ranges::max_element(x) - x.begin();
    };
    choices_ += 1;
    agreeing_ += top(ours) == top(theirs) ? 1 : 0;
  }

  bool numbers_ = false;
  double largest_ = 0;
  double squared_errors_ = 0;
  double squares_ = 0;
  double lowest_cosine_ = NAN;
  double choices_ = 0;
  double agreeing_ = 0;
};

// The two take turns, on sessions of their own.
double Speedup(const Subject& narrow, const Subject& exact, std::span<const Tensor> inputs) {
  const auto time = [&](Session& session) {
    const auto start = PreciseNow();
    session.Run(Views(inputs), exact.place());
    return static_cast<double>((PreciseNow() - start).count());
  };
  Session ours = narrow.model().NewSession();
  Session theirs = exact.model().NewSession();
  std::vector<double> ratios;
  const auto end = PreciseNow() + std::chrono::milliseconds(500);
  while (ratios.size() < 5 || PreciseNow() < end) ratios.push_back(time(theirs) / time(ours));
  return Median(std::move(ratios));
}

Json NumberOrNull(double x) { return std::isfinite(x) ? Json(x) : Json(); }

std::string Shown(fmt::format_string<double&> format, double x) {
  return std::isnan(x) ? "" : fmt::format(format, x);
}

}  // namespace

int VerifyPrecision(const ModelOptions& model, const VerifyOptions& options, bool json) {
  ModelOptions own = model;
  own.load.precision = "float32";
  const Subject narrow(model);
  const Subject exact(own);
  const std::vector<std::string> names = TensorNames(exact.signature().outputs);
  std::vector<Loss> losses(names.size());
  double speedup = 0;
  const int64_t rows = ForEachCall(exact, options, [&](const Batch& batch) {
    const std::vector<Tensor> ours = narrow.model().Run(Views(batch.tensors), narrow.place());
    const std::vector<Tensor> theirs = exact.model().Run(Views(batch.tensors), exact.place());
    for (size_t i = 0; i < losses.size(); ++i) losses[i].Add(ours[i], theirs[i]);
    if (speedup == 0) speedup = Speedup(narrow, exact, batch.tensors);
    return true;
  });

  Json::Array outputs;
  Table table{{"Output", ">Largest error", ">Relative error", ">Lowest cosine", ">Same top class"}};
  for (size_t i = 0; i < losses.size(); ++i) {
    const Loss& loss = losses[i];
    outputs.emplace_back(Json::Object{{"name", JsonText(names[i])},
                                      {"largest_error", NumberOrNull(loss.largest())},
                                      {"relative_error", NumberOrNull(loss.relative())},
                                      {"lowest_cosine", NumberOrNull(loss.lowest_cosine())},
                                      {"same_top_class", NumberOrNull(loss.agreement())}});
    table.Add({names[i], Shown("{:.3g}", loss.largest()), Shown("{:.3g}", loss.relative()),
               Shown("{:.6f}", loss.lowest_cosine()), Shown("{:.1f}%", 100 * loss.agreement())});
  }
  if (json) {
    const Json::Object members = {{"precision", JsonText(model.load.precision)},
                                  {"rows", Json(rows)},
                                  {"speedup", Json(speedup)},
                                  {"outputs", Json(outputs)}};
    Print(Json(members).Dump() + "\n");
  } else {
    PrintTable(table);
    PrintLine(fmt::format("\nOn {}, {} is {:.2f} times as fast as the model's own weights.",
                          Count(rows, "row"), model.load.precision, speedup));
  }
  return kSuccess;
}

}  // namespace vivace::cli
