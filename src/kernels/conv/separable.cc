#include "kernels/conv/separable.h"

#include <algorithm>
#include <utility>

#include "kernels/matmul/gemm_loops.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// A band's wide tensors take part of the second-level cache, unless it would then have too few
// pixels to pay for reading the weights.
constexpr int64_t kBandFloats = 32 << 10;
constexpr int64_t kFewestPixels = 64;
// Bands slide down a buffer of this size, so the lines that two share are only now and then moved.
constexpr int64_t kExpandedFloats = 68 << 10;

int64_t InputLine(const Stage& stage) { return stage.geometry.width.input * stage.channels; }
int64_t OutputLine(const Stage& stage) { return stage.geometry.width.output * stage.outputs; }

// The geometry of some lines of one image.
Geometry Part(const Stage& stage, Interval lines) {
  return {1, {}, stage.geometry.height.Part(lines), stage.geometry.width};
}

// What a worker has in its scratch memory.
struct Progress {
  int64_t last_task = -1;
  int64_t first_line = 0;  // The expanded line that the buffer starts with.
};
Progress& ProgressIn(std::byte* scratch) { return *reinterpret_cast<Progress*>(scratch); }

double Work(const Stage& stage, int64_t per_output) {
  return static_cast<double>(stage.geometry.output_pixels()) * stage.outputs * per_output;
}

}  // namespace

SeparableBlock::SeparableBlock(const Stage& expand, const Stage& depthwise, const Stage& project,
                               int threads)
    : expand_(expand), depthwise_(depthwise), project_(project) {
  CutIntoBands(threads);
  const SlidingAxis& height = depthwise.geometry.height;
  if (expand.kernel) {
    const int64_t band = (bands_.longest() - 1) * height.stride + height.span();
    const int64_t fitting = kExpandedFloats / std::max<int64_t>(InputLine(depthwise), 1);
    expanded_lines_ = std::min(std::max(band, fitting), height.input);
    expanded_bytes_ = RoundUp(expanded_lines_ * InputLine(depthwise) * sizeof(float), kAlignment);
  }
  if (project.kernel) {
    filtered_bytes_ = RoundUp(bands_.longest() * OutputLine(depthwise) * sizeof(float), kAlignment);
  }
  worker_bytes_ =
      kAlignment + expanded_bytes_ + filtered_bytes_ + RoundUp(StageScratchBytes(), kAlignment);
}

void SeparableBlock::CutIntoBands(int threads) {
  const Geometry& geometry = depthwise_.geometry;
  const int64_t height = geometry.height.output;
  const int64_t floats = InputLine(depthwise_) * geometry.height.stride + OutputLine(depthwise_);
  const int64_t fewest = DivideRoundingUp(kFewestPixels, geometry.width.output);
  int64_t lines = std::max(kBandFloats / floats, fewest);

  // Threads take whole bands if there are enough to go round, and otherwise share each stage. Lines
  // too short to be summed in order must be cut in the same places for any number of threads.
  const bool in_order = std::min(geometry.width.input, geometry.width.output) >= kRowsSummedInOrder;
  workers_ = 1;
  if (in_order && geometry.batch * std::max<int64_t>(height / fewest, 1) >= threads) {
    const double work = Work(expand_, expand_.geometry.taps() * expand_.channels) +
                        Work(depthwise_, 2 * geometry.taps()) + Work(project_, project_.channels);
    workers_ = ThreadsWorthUsing(work, threads);
    inner_threads_ = 1;
    if (workers_ > 1) {
      lines = std::clamp(geometry.batch * height / TasksFor(work, workers_), fewest, lines);
    }
  } else {
    inner_threads_ = threads;
    if (in_order && threads > 1) lines = height;
  }
  int64_t count = std::max<int64_t>(height / lines, 1);
  if (geometry.batch == 1 && count > workers_) count -= count % workers_;  // Equal shares.
  bands_ = Cut(height, count, 1);
}

// The expanded lines that a band reads, less those of the band before if it continues from that.
Interval SeparableBlock::FreshLines(int64_t index, bool continues) const {
  const SlidingAxis& height = depthwise_.geometry.height;
  Interval lines = height.InputsOf(bands_[index]);
  if (continues) lines.first = std::max(lines.first, height.InputsOf(bands_[index - 1]).end);
  return lines;
}

// A pointwise stage needs none.
size_t SeparableBlock::StageScratchBytes() const {
  size_t bytes = 0;
  const auto fit = [&](const Stage& stage, Interval lines) {
    if (stage.kernel == nullptr || lines.size() == 0) return;
    bytes = std::max(bytes, stage.kernel->ScratchBytes(Part(stage, lines), inner_threads_));
  };
  for (int64_t index = 0; index < bands_.parts(); ++index) {
    fit(expand_, FreshLines(index, index > 0));
    if (workers_ > 1) fit(expand_, FreshLines(index, false));
    fit(depthwise_, bands_[index]);
  }
  return bytes;
}

// Returns the expanded lines of a band, having made those that the last task did not leave.
const float* SeparableBlock::Expand(int64_t task, const float* input, std::byte* scratch) const {
  const int64_t index = task % bands_.parts();
  Progress& progress = ProgressIn(scratch);
  const bool continues = std::exchange(progress.last_task, task) == task - 1 && index > 0;
  const Interval lines = depthwise_.geometry.height.InputsOf(bands_[index]);
  const Interval fresh = FreshLines(index, continues);
  const int64_t line = InputLine(depthwise_);
  auto* buffer = reinterpret_cast<float*>(scratch + kAlignment);
  const auto place = [&](int64_t at) { return buffer + (at - progress.first_line) * line; };
  if (fresh.first == lines.first || lines.end > progress.first_line + expanded_lines_) {
    if (fresh.first > lines.first) std::copy(place(lines.first), place(fresh.first), buffer);
    progress.first_line = lines.first;
  }
  if (fresh.size() > 0) {
    input += expand_.geometry.height.InputsOf(fresh).first * InputLine(expand_);
    expand_.kernel->Run(Part(expand_, fresh), {input, nullptr, place(fresh.first)},
                        scratch + kAlignment + expanded_bytes_ + filtered_bytes_, inner_threads_);
  }
  return place(lines.first);
}

// Tasks number the bands of all the images.
void SeparableBlock::RunBand(int64_t task, const Images& images, std::byte* scratch) const {
  const int64_t image = task / bands_.parts();
  const int64_t index = task % bands_.parts();

  const SlidingAxis& height = depthwise_.geometry.height;
  const Stage& first = expand_.kernel ? expand_ : depthwise_;
  const Stage& last = project_.kernel ? project_ : depthwise_;
  const float* input = images.input + image * first.geometry.height.input * InputLine(first);
  const Interval lines = bands_[index];
  const int64_t at = (image * height.output + lines.first) * OutputLine(last);
  Images band = {expand_.kernel ? Expand(task, input, scratch)
                                : input + height.InputsOf(lines).first * InputLine(depthwise_),
                 images.residual ? images.residual + at : nullptr, images.output + at};
  scratch += kAlignment;
  std::byte* spare = scratch + expanded_bytes_ + filtered_bytes_;
  if (project_.kernel) {
    auto* filtered = reinterpret_cast<float*>(scratch + expanded_bytes_);
    depthwise_.kernel->Run(Part(depthwise_, lines), {band.input, nullptr, filtered}, spare,
                           inner_threads_);
    band.input = filtered;
  }
  last.kernel->Run(Part(last, lines), band, spare, inner_threads_);
}

void SeparableBlock::Run(const Images& images, std::byte* scratch) const {
  for (int worker = 0; worker < workers_; ++worker)
    ProgressIn(scratch + worker * worker_bytes_) = {};
  ParallelFor(workers_, bands_.parts() * depthwise_.geometry.batch, [&](int64_t task, int worker) {
    RunBand(task, images, scratch + worker * worker_bytes_);
  });
}

}  // namespace vivace
