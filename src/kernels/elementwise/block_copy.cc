#include "kernels/elementwise/block_copy.h"

#include <algorithm>

#include "base/copy_rows.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// Strides count bytes.
struct Axis {
  int64_t size = 1;
  int64_t from = 0;
  int64_t to = 0;
};

struct Axes {
  // Takes out the last axis that passes `test`, or gives one of size 1.
  template <typename Test>
  Axis Take(Test test) {
    for (int i = count - 1; i >= 0; --i) {
      if (!test(items[i])) continue;
      std::rotate(items + i, items + i + 1, items + count);
      return items[--count];
    }
    return {};
  }

  Axis items[kMaxRank];
  int count = 0;
};

// Axes of size 1 are dropped, and neighbours joined where both layouts run straight across them.
Axes Joined(int64_t element, const Shape& shape, const Shape& from, const Shape& to) {
  Axes axes;
  for (int i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    Axis axis = {shape[i], from[i] * element, to[i] * element};
    if (axes.count > 0) {
      const Axis& before = axes.items[axes.count - 1];
      if (before.from == axis.from * axis.size && before.to == axis.to * axis.size) {
        axis.size *= axes.items[--axes.count].size;
      }
    }
    axes.items[axes.count++] = axis;
  }
  return axes;
}

}  // namespace

BlockCopier::BlockCopier(Isa isa) : transpose_(LoopsFor<ElementwiseLoops>(isa).transpose) {}

void BlockCopier::Run(size_t element_size, const Shape& shape, const Layout<const std::byte>& from,
                      const Layout<std::byte>& to, int threads) const {
  if (std::ranges::count(shape, 0) > 0) return;
  const auto element = static_cast<int64_t>(element_size);
  Axes outer = Joined(element, shape, from.strides, to.strides);

  // The work is cut into bands of `rows`, and a row is `across` pieces of `piece` bytes.
  constexpr int64_t kShort = 8;
  constexpr int64_t kBandBytes = 16 << 10;
  const Axis run = outer.Take([&](Axis a) { return a.from == element && a.to == element; });
  const int64_t piece = run.size * element;
  Axis across;
  if (piece == element && element == sizeof(float))
    across = outer.Take([&](Axis a) { return a.from == element; });
  Axis rows;
  if (across.size > 1) rows = outer.Take([&](Axis a) { return a.to == element; });
  const bool transposes = rows.size > 1;
  if (!transposes && across.size == 1)
    across = outer.Take([&](Axis a) { return a.size < kShort && piece < kShort * 4; });
  if (!transposes) rows = outer.Take([](Axis) { return true; });
  const int64_t band = std::min(
      rows.size, std::max<int64_t>(kBandBytes / (across.size * piece), transposes ? 32 : 1));
  const int64_t bands = DivideRoundingUp(rows.size, band);

  int64_t items = bands;
  for (int i = 0; i < outer.count; ++i) items *= outer.items[i].size;
  ForEachPiece(items, DivideRoundingUp<int64_t>(band * across.size * piece, sizeof(float)), threads,
               [&](int64_t first, int64_t count) {
                 for (int64_t item = first; item < first + count; ++item) {
                   const int64_t row = item % bands * band;
                   const int64_t height = std::min(band, rows.size - row);
                   const std::byte* source = from.data + row * rows.from;
                   std::byte* target = to.data + row * rows.to;
                   int64_t rest = item / bands;
                   for (int i = outer.count - 1; i >= 0; rest /= outer.items[i--].size) {
                     source += rest % outer.items[i].size * outer.items[i].from;
                     target += rest % outer.items[i].size * outer.items[i].to;
                   }
                   if (transposes) {
                     transpose_(reinterpret_cast<const float*>(source), rows.from / element, height,
                                across.size, reinterpret_cast<float*>(target), across.to / element);
                     continue;
                   }
                   for (int64_t i = 0; i < across.size; ++i) {
                     CopyRows(source + i * across.from, rows.from, target + i * across.to, rows.to,
                              height, piece);
                   }
                 }
               });
}

}  // namespace vivace
