#include "kernels/separable.h"

#include <algorithm>
#include <cstring>

#include "kernels/split.h"

namespace vivace {
namespace {

// A band's wide tensors take part of the second-level cache, unless it would then have too few
// pixels to pay for reading the weights.
constexpr int64_t kBandFloats = 40 << 10;
constexpr int64_t kFewestPixels = 72;

int64_t InputLine(const Stage& stage) { return stage.geometry.width.input * stage.channels; }
int64_t OutputLine(const Stage& stage) { return stage.geometry.width.output * stage.outputs; }

// The geometry of some lines of one image.
Geometry Part(const Stage& stage, Interval lines) {
  return {1, {}, stage.geometry.height.Part(lines), stage.geometry.width};
}

double Work(const Stage& stage, int64_t per_output) {
  return static_cast<double>(stage.geometry.output_pixels()) * stage.outputs * per_output;
}

}  // namespace

SeparableBlock::SeparableBlock(const Stage& expand, const Stage& depthwise, const Stage& project,
                               int threads)
    : expand_(expand), depthwise_(depthwise), project_(project) {
  const SlidingAxis& height = depthwise.geometry.height;
  const int64_t floats = InputLine(depthwise) * height.stride + OutputLine(depthwise);
  const int64_t lines = std::max(kBandFloats / floats,
                                 DivideRoundingUp(kFewestPixels, depthwise.geometry.width.output));
  // An even number of bands, so that two threads have equal shares.
  bands_ = std::max<int64_t>(height.output / lines, 1);
  band_lines_ = DivideRoundingUp(height.output, bands_ > 1 ? RoundUp<int64_t>(bands_, 2) : 1);
  bands_ = DivideRoundingUp(height.output, band_lines_);

  const double work = Work(expand, expand.geometry.taps() * expand.channels) +
                      Work(depthwise, 2 * depthwise.geometry.taps()) +
                      Work(project, project.channels);
  // Threads take whole bands if there are enough to go round, and otherwise share each stage.
  const int64_t all_bands = bands_ * depthwise.geometry.batch;
  workers_ = static_cast<int>(std::min<int64_t>(ThreadsWorthUsing(work, threads), all_bands));
  if (2 * workers_ <= threads) workers_ = 1;
  inner_threads_ = workers_ == 1 ? threads : 1;

  if (expand.kernel) {
    const int64_t most = std::min((band_lines_ - 1) * height.stride + height.span(), height.input);
    expanded_bytes_ = RoundUp(most * InputLine(depthwise) * sizeof(float), kAlignment);
  }
  if (project.kernel) {
    filtered_bytes_ = RoundUp(band_lines_ * OutputLine(depthwise) * sizeof(float), kAlignment);
  }
  worker_bytes_ = expanded_bytes_ + filtered_bytes_ + RoundUp(StageScratchBytes(), kAlignment);
}

// The lines of output in a band.
Interval SeparableBlock::Band(int64_t index) const {
  return {index * band_lines_,
          std::min((index + 1) * band_lines_, depthwise_.geometry.height.output)};
}

// The expanded lines that a band reads, and the one before it does not.
Interval SeparableBlock::FreshLines(int64_t index) const {
  const SlidingAxis& height = depthwise_.geometry.height;
  Interval lines = height.InputsOf(Band(index));
  if (index > 0) lines.first = std::max(lines.first, height.InputsOf(Band(index - 1)).end);
  return lines;
}

// A pointwise stage needs none.
size_t SeparableBlock::StageScratchBytes() const {
  size_t bytes = 0;
  const auto fit = [&](const Stage& stage, Interval lines) {
    if (stage.kernel == nullptr || lines.size() == 0) return;
    bytes = std::max(bytes, stage.kernel->ScratchBytes(Part(stage, lines), inner_threads_));
  };
  for (int64_t index = 0; index < bands_; ++index) {
    fit(expand_, FreshLines(index));
    fit(depthwise_, Band(index));
  }
  return bytes;
}

// Turns the expanded lines of the band before this one into this one's.
void SeparableBlock::Expand(int64_t index, const float* input, std::byte* scratch) const {
  const SlidingAxis& height = depthwise_.geometry.height;
  const int64_t line = InputLine(depthwise_);
  const int64_t first = height.InputsOf(Band(index)).first;
  const Interval fresh = FreshLines(index);
  auto* expanded = reinterpret_cast<float*>(scratch);
  const int64_t kept = fresh.first - first;
  if (kept > 0) {
    const int64_t dropped = first - height.InputsOf(Band(index - 1)).first;
    std::memmove(expanded, expanded + dropped * line, kept * line * sizeof(float));
  }
  if (fresh.size() == 0) return;
  input += expand_.geometry.height.InputsOf(fresh).first * InputLine(expand_);
  expand_.kernel->Run(Part(expand_, fresh), {input, nullptr, expanded + kept * line},
                      scratch + expanded_bytes_ + filtered_bytes_, inner_threads_);
}

void SeparableBlock::RunBands(int64_t image, Interval bands, const Images& images,
                              std::byte* scratch) const {
  const SlidingAxis& height = depthwise_.geometry.height;
  const Stage& first = expand_.kernel ? expand_ : depthwise_;
  const Stage& last = project_.kernel ? project_ : depthwise_;
  const float* input = images.input + image * first.geometry.height.input * InputLine(first);
  if (expand_.kernel) {
    // Lines shared with earlier bands are made just as those make them, so that no bit depends on
    // where a thread starts.
    int64_t index = bands.first;
    while (FreshLines(index).first > height.InputsOf(Band(bands.first)).first) --index;
    for (; index < bands.first; ++index) Expand(index, input, scratch);
  }
  auto* filtered = reinterpret_cast<float*>(scratch + expanded_bytes_);
  std::byte* spare = scratch + expanded_bytes_ + filtered_bytes_;
  for (int64_t index = bands.first; index < bands.end; ++index) {
    const Interval lines = Band(index);
    const int64_t at = (image * height.output + lines.first) * OutputLine(last);
    Images band = {reinterpret_cast<float*>(scratch),
                   images.residual ? images.residual + at : nullptr, images.output + at};
    if (expand_.kernel) {
      Expand(index, input, scratch);
    } else {
      band.input = input + height.InputsOf(lines).first * InputLine(depthwise_);
    }
    if (project_.kernel) {
      depthwise_.kernel->Run(Part(depthwise_, lines), {band.input, nullptr, filtered}, spare,
                             inner_threads_);
      band.input = filtered;
    }
    last.kernel->Run(Part(last, lines), band, spare, inner_threads_);
  }
}

void SeparableBlock::Run(const Images& images, std::byte* scratch) const {
  const int64_t all_bands = bands_ * depthwise_.geometry.batch;
  ParallelFor(workers_, workers_, [&](int64_t share, int worker) {
    const int64_t end = all_bands * (share + 1) / workers_;
    for (int64_t next = all_bands * share / workers_; next < end;) {
      const int64_t image = next / bands_;
      const Interval bands = {next % bands_, std::min(end - image * bands_, bands_)};
      RunBands(image, bands, images, scratch + worker * worker_bytes_);
      next += bands.size();
    }
  });
}

}  // namespace vivace
