#include "peer/judge.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/convert.h"
#include "input/samples.h"
#include "peer/detections.h"

namespace vivace::cli {
namespace {

constexpr int kTrials = 4;
constexpr double kNoiseMargin = 2;

// Each element stays or moves by a step: a quantized input's own, or 1/255 of the range of floats.
Tensor Dithered(const Tensor& input, const TensorSpec& spec, std::mt19937& random) {
  if (input.size() == 0 ||
      !(spec.quantization || IsFloat(spec.dtype) || spec.dtype == DType::kUInt8))
    return input;
  std::vector<double> values = ToDoubles(input);
  const auto [low, high] = std::ranges::minmax(values);
  const bool ids = std::ranges::all_of(values, [](double x) { return x == std::trunc(x); });
  if (IsFloat(spec.dtype) && (!std::isfinite(high - low) || (ids && input.rank() <= 2)))
    return input;
  const double step = IsFloat(spec.dtype) ? (high - low) / 255 : 1;
  for (double& x : values) {
    x = std::clamp(x + step * (static_cast<double>(random() % 3) - 1), low, high);
  }
  return Converted(Tensor::Of<double>(input.shape(), values), spec.dtype);
}

// Each float with a fraction moves by about its last bit, as any other order of sums would move it.
Tensor Rerounded(const Tensor& input, std::mt19937& random) {
  if (input.dtype() != DType::kFloat32) return input;
  Tensor moved = Tensor::CopyOf(input);
  for (float& x : moved.values<float>()) {
    if (x != std::trunc(x)) x *= random() % 2 == 0 ? 1 + FLT_EPSILON : 1 - FLT_EPSILON;
  }
  return moved;
}

double LargestOf(const Tensor& tensor) {
  double largest = 0;
  for (const double x : ToDoubles(tensor)) {
    if (std::isfinite(x)) largest = std::max(largest, std::abs(x));
  }
  return largest;
}

// Labels are no nearer for being near in number, so their gap is the share of them that differ.
void CountAsLabels(const Tensor& actual, const Tensor& expected, Difference& difference) {
  if (difference.largest == 0 || !std::isfinite(difference.largest)) return;
  const std::vector<double> ours = ToDoubles(actual);
  const std::vector<double> theirs = ToDoubles(expected);
  double unlike = 0;
  for (size_t i = 0; i < ours.size(); ++i) unlike += ours[i] != theirs[i] ? 1 : 0;
  difference.largest = unlike / static_cast<double>(ours.size());
}

}  // namespace

Judge::Judge(const Subject& subject, const VerifyOptions& options)
    : subject_(subject),
      options_(options),
      steps_(subject.inspector().OutputSteps(subject.place())) {
  if (subject.place() == 0) roles_ = subject.inspector().DetectorOutputs();
}

std::vector<Tensor> Judge::Run(std::span<const Tensor> inputs) const {
  Session session = subject_.model().NewSession();
  std::vector<Tensor> outputs;
  for (const TensorView& output : session.Run(Views(inputs), subject_.place())) {
    outputs.push_back(Tensor::CopyOf(output));
  }
  return outputs;
}

void Judge::MeasureNoise(std::span<const Tensor> given) {
  const Signature& signature = subject_.signature();
  const std::vector<Tensor> inputs = WithDeclaredTypes(signature, {given.begin(), given.end()});
  const std::vector<Tensor> outputs = Run(inputs);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Tensor> moved;
    moved.reserve(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      moved.push_back(steps_.empty() ? Rerounded(inputs[i], random_)
                                     : Dithered(inputs[i], signature.inputs[i], random_));
    }
    for (const Difference& change : Compare(Run(moved), outputs)) {
      double& noise = noise_[change.name];
      if (std::isfinite(change.largest)) noise = std::max(noise, change.largest);
    }
  }
}

std::vector<Difference> Judge::Compare(std::span<const Tensor> actual,
                                       std::span<const Tensor> expected) const {
  const std::vector<TensorSpec>& specs = subject_.signature().outputs;
  const std::vector<std::string> names = TensorNames(specs);
  std::vector<Difference> differences;
  std::optional<Difference> detections = CompareDetections(roles_, actual, expected);
  if (detections) {
    detections->allowed =
        steps_.empty() ? options_.absolute + options_.relative : options_.steps / 255;
    differences.push_back(*detections);
  }
  for (int i = 0; i < std::ssize(names); ++i) {
    if (detections && std::ranges::any_of(roles_, [&](auto& role) { return role.second == i; })) {
      continue;
    }
    Tolerance tolerance = {options_.relative, options_.absolute};
    const bool rounded = !steps_.empty() && actual[i].dtype() != DType::kString;
    const bool is_float = IsFloat(actual[i].dtype());
    if (rounded && is_float) {
      // Where only the weights are stored narrow, activations are rounded to 8 bits on the way.
      const bool numeric = expected[i].dtype() != DType::kString;
      const double step = steps_[i] > 0 || !numeric ? steps_[i] : LargestOf(expected[i]) / 127;
      tolerance.rounding = options_.steps * step;
    } else if (i < std::ssize(specs) && specs[i].quantization) {
      tolerance.rounding = options_.steps;
    }
    differences.push_back(FindDifference(names[i], actual[i], expected[i], tolerance));
    if (rounded && !is_float && !specs[i].quantization) {
      CountAsLabels(actual[i], expected[i], differences.back());
    }
  }
  for (Difference& difference : differences) {
    const auto noise = noise_.find(difference.name);
    if (noise != noise_.end()) difference.allowed += kNoiseMargin * noise->second;
  }
  return differences;
}

}  // namespace vivace::cli
