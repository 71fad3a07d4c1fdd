#include "ops/strided.h"

#include <algorithm>
#include <cstring>

#include "base/copy_rows.h"
#include "base/visit.h"

namespace vivace {
namespace {

using Steps = std::array<int64_t, Run::kMostOperands>;

// Axes of size 1 dropped, and neighbours joined wherever every operand runs straight across them.
struct Walk {
  Walk(const Shape& full, std::initializer_list<Strides> operands) {
    for (int axis = 0; axis < full.size(); ++axis) {
      if (full[axis] == 1) continue;
      Steps step = {};
      bool joins = rank > 0;
      int i = 0;
      for (const Strides& strides : operands) {
        step[i] = strides[axis];
        joins = joins && steps[rank - 1][i] == step[i] * full[axis];
        ++i;
      }
      if (!joins) sizes[rank++] = 1;
      sizes[rank - 1] *= full[axis];
      steps[rank - 1] = step;
    }
  }

  int rank = 0;
  int64_t sizes[kMaxRank];
  Steps steps[kMaxRank];
};

// Doubles what is there, since memcpy has wider stores than a loop here would.
template <typename T>
void FillRun(T* target, int64_t count, T value) {
  constexpr int64_t kMostAtOnce = 2048;
  int64_t done = std::min<int64_t>(count, 16);
  std::fill_n(target, done, value);
  while (done < count) {
    const int64_t more = std::min({done, count - done, kMostAtOnce});
    std::memcpy(target + done, target, more * sizeof(T));
    done += more;
  }
}

}  // namespace

Strides DenseStrides(const Shape& shape) {
  Strides strides = shape;
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Strides BroadcastStrides(const Shape& shape, int rank) {
  Strides strides = Strides::Filled(rank, 0);
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1) strides[rank - shape.size() + axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

void ForEachRun(const Shape& shape, std::initializer_list<Strides> operands,
                FunctionRef<void(const Run&)> visit) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return;
  const Walk walk(shape, operands);
  Run run;
  if (walk.rank > 0) run = {walk.sizes[walk.rank - 1], {}, walk.steps[walk.rank - 1]};
  int64_t index[kMaxRank] = {};
  while (true) {
    visit(run);
    int axis = walk.rank - 2;
    for (; axis >= 0 && ++index[axis] == walk.sizes[axis]; --axis) {
      index[axis] = 0;
      for (int i = 0; i < Run::kMostOperands; ++i) {
        run.start[i] -= walk.steps[axis][i] * (walk.sizes[axis] - 1);
      }
    }
    if (axis < 0) return;
    for (int i = 0; i < Run::kMostOperands; ++i) run.start[i] += walk.steps[axis][i];
  }
}

void CopyStrided(DType dtype, const Shape& shape, const std::byte* from,
                 const Strides& from_strides, std::byte* to, const Strides& to_strides) {
  // Whole rows move as one, so the walk need only cover the axes before them.
  const int last = shape.size() - 1;
  if (last > 0 && shape[last] > 1 && from_strides[last] == 1 && to_strides[last] == 1) {
    const auto element = static_cast<int64_t>(SizeOf(dtype));
    const int64_t length = shape[last];
    return ForEachRun(shape.Sub(0, last), {from_strides, to_strides}, [&](const Run& run) {
      const bool joined = run.step[0] == length && run.step[1] == length;
      CopyRows(from + run.start[0] * element, run.step[0] * element, to + run.start[1] * element,
               run.step[1] * element, joined ? 1 : run.count,
               length * element * (joined ? run.count : 1));
    });
  }
  VisitBySize(dtype, [&]<typename T>(T) {
    ForEachRun(shape, {from_strides, to_strides}, [&](const Run& run) {
      const T* source = reinterpret_cast<const T*>(from) + run.start[0];
      T* target = reinterpret_cast<T*>(to) + run.start[1];
      const auto [source_step, target_step, unused_a, unused_b] = run.step;
      if (source_step == 1 && target_step == 1) {
        std::memcpy(target, source, run.count * sizeof(T));
      } else if (source_step == 0 && target_step == 1) {
        FillRun(target, run.count, T{*source});
      } else {
        for (int64_t i = 0, n = run.count; i < n; ++i) {
          target[i * target_step] = source[i * source_step];
        }
      }
    });
  });
}

}  // namespace vivace
