#include "ops/nn/window.h"

#include <algorithm>

#include "vivace/watch.h"

namespace vivace {
namespace {

Shape Complete(const Shape& list, int axes, int64_t least, std::string_view role) {
  if (list.empty()) return Shape::Filled(axes, least);
  const auto unfit = [&](int64_t number) { return number < least || number > INT32_MAX; };
  if (list.size() != axes || std::any_of(list.begin(), list.end(), unfit)) {
    Fail<InputError>("{} {} must be {} numbers of at least {}", role, list, axes, least);
  }
  return list;
}

}  // namespace

Window Window::Completed(int axes) const {
  if (axes < 1 || axes > 3) Fail<InputError>("a window has {} axes, but must have 1 to 3", axes);
  return {Complete(strides, axes, 1, "the strides"), Complete(dilations, axes, 1, "the dilations"),
          same, Complete(before, axes, 0, "the padding"), Complete(after, axes, 0, "the padding")};
}

Dim Window::OutputSize(int axis, Dim input, Dim taps) const {
  if (taps.known() && taps.value() < 1) Fail<InputError>("a window has a size of {}", taps);
  const int64_t stride = strides[axis];
  const Dim span = Span(axis, taps);
  if (same) return (input + (stride - 1)) / stride;
  const Dim size = (input + (before[axis] + after[axis] + stride - span)) / stride;
  if (size.known() && size.value() < 0) {
    Fail<InputError>("an axis of size {} is too short for a window of {}", input, span);
  }
  return size;
}

int64_t Window::PaddingBefore(int axis, int64_t input, int64_t taps) const {
  if (!same) return before[axis];
  const Dim covered = (OutputSize(axis, input, taps) - 1) * strides[axis] + Span(axis, taps);
  return std::max<int64_t>(covered.value() - input, 0) / 2;
}

std::string ToString(const Window& window) {
  return fmt::format("strides={}, dilations={}, padding={}", window.strides, window.dilations,
                     window.same ? "same" : ToString(window.before) + ToString(window.after));
}

WindowWalk::WindowWalk(const Window& window, const Shape& input, const Shape& taps)
    : window_(window), input_(input) {
  for (int axis = 0; axis < input.size(); ++axis) {
    before_.push_back(window.PaddingBefore(axis, input[axis], taps[axis]));
  }
}

int64_t WindowWalk::InputAt(const Shape& position, const Shape& tap) const {
  Watch::Check();  // Padding lets a window have far more taps than its input has elements.
  int64_t place = 0;
  for (int axis = 0; axis < input_.size(); ++axis) {
    const int64_t at = position[axis] * window_.strides[axis] +
                       tap[axis] * window_.dilations[axis] - before_[axis];
    if (at < 0 || at >= input_[axis]) return -1;
    place = place * input_[axis] + at;
  }
  return place;
}

}  // namespace vivace
