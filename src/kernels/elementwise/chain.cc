#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <limits>

#include "base/convert.h"
#include "base/memory.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kTileFloats = 512;

// The result's shape, with neighbouring axes joined wherever every input runs straight across
// them, and the strides of the inputs. The last two axes are the rows and the columns of a tile.
struct Layout {
  Layout(std::span<const TensorView* const> inputs, const Shape& shape) {
    int64_t dense[ChainKernel::kMostInputs];
    std::fill_n(dense, inputs.size(), 1);
    for (int from_end = 1; from_end <= shape.size(); ++from_end) {
      const int64_t size = shape[shape.size() - from_end];
      if (size == 1) continue;
      bool joins = axes > 0;
      for (size_t i = 0; i < inputs.size(); ++i) {
        const bool varies = from_end <= inputs[i]->rank() && inputs[i]->dim(-from_end) != 1;
        strides[axes][i] = varies ? std::exchange(dense[i], dense[i] * size) : 0;
        joins = joins && strides[axes][i] == strides[axes - 1][i] * sizes[axes - 1];
      }
      if (!joins) sizes[axes++] = 1;
      sizes[axes - 1] *= size;
    }
    for (; axes < 2; ++axes) {
      sizes[axes] = 1;
      std::fill_n(strides[axes], inputs.size(), 0);
    }
  }

  // From the last axis to the first.
  int axes = 0;
  int64_t sizes[kMaxRank];
  int64_t strides[kMaxRank][ChainKernel::kMostInputs];
};

// The part of an input under a tile.
struct Window {
  int64_t start = -1;
  int64_t rows = 0;
  int64_t columns = 0;
  friend bool operator==(const Window&, const Window&) = default;
};

// Converts the elements, which are side by side, and spreads them from the last to the first.
void FillTile(const TensorView& x, Window window, bool rows_vary, bool columns_vary, float* tile) {
  const int64_t width = columns_vary ? window.columns : 1;
  const int64_t count = (rows_vary ? window.rows : 1) * width;
  if (x.dtype() == DType::kFloat32) {
    std::copy_n(x.data<float>() + window.start, count, tile);
  } else {
    Convert({x.dtype(), {count}, x.bytes() + window.start * SizeOf(x.dtype())},
            {DType::kFloat32, {count}, tile});
  }
  const int64_t size = window.rows * window.columns;
  if (count == 1) {
    std::fill_n(tile, size, float{*tile});
  } else if (!rows_vary) {
    for (int64_t done = count; done < size; done *= 2) {
      std::copy_n(tile, std::min(done, size - done), tile + done);
    }
  } else if (!columns_vary) {
    for (int64_t row = window.rows - 1; row >= 0; --row) {
      std::fill_n(tile + row * window.columns, window.columns, float{tile[row]});
    }
  }
}

}  // namespace

ChainKernel::ChainKernel(int inputs, const std::vector<Link>& links, Isa isa)
    : loops_(&LoopsFor<ElementwiseLoops>(isa)), inputs_(inputs), tiles_(inputs) {
  std::vector<size_t> needed_until(inputs);  // For each tile. Those of the inputs are never free.
  std::ranges::fill(needed_until, links.size());
  for (size_t i = 0; i < links.size(); ++i) {
    const auto free = std::ranges::find_if(needed_until, [&](size_t last) { return last <= i; });
    Instruction& next = instructions_.emplace_back(
        Instruction{links[i], static_cast<int>(free - needed_until.begin())});
    if (next.tile == tiles_) needed_until.resize(++tiles_);
    for (size_t user = i + 1; user < links.size(); ++user) {
      if (std::ranges::count(links[user].operands, inputs + i) > 0) needed_until[next.tile] = user;
    }
    if (const auto* activation = std::get_if<Activation>(&next.link.function)) {
      next.activate = LoopsFor<ActivationLoops>(isa).loop_for(activation->kind);
    } else if (const auto* map = std::get_if<MapFn>(&next.link.function)) {
      next.map = LoopsFor<MapLoops>(isa).map_for(*map);
    } else if (const auto* arithmetic = std::get_if<Arithmetic>(&next.link.function)) {
      next.binary = loops_->binary_for(*arithmetic);
    }
  }
}

size_t ChainKernel::WorkerBytes() const { return tiles_ * kTileFloats * sizeof(float); }

const float* ChainKernel::Interpret(const float** values, int64_t count, float* tiles,
                                    float* y) const {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float** result = values + inputs_;
  for (const Instruction& next : instructions_) {
    float* to = y && &next == &instructions_.back() ? y : tiles + next.tile * kTileFloats;
    const auto [a, b, c] = next.link.operands;
    if (next.binary) {
      next.binary({values[a]}, {values[b]}, 1, count, -kInfinity, kInfinity, to);
    } else if (next.activate) {
      next.activate(*std::get_if<Activation>(&next.link.function), values[a], count, to);
    } else if (next.map) {
      next.map(values[a], count, to);
    } else {
      loops_->choose(values[a], values[b], values[c], count, to);
    }
    *result++ = to;
  }
  return result[-1];
}

bool ChainKernel::RunOneTile(std::span<const TensorView* const> inputs, const TensorView& y,
                             float* tiles) const {
  const int64_t size = y.size();
  if (size > kTileFloats || y.dtype() != DType::kFloat32) return false;
  const float* values[kMostInputs + kMostLinks];
  for (int i = 0; i < inputs_; ++i) {
    const TensorView& x = *inputs[i];
    const int64_t count = x.size();
    if (count != size && count != 1) return false;
    const bool as_it_is = count == size && x.dtype() == DType::kFloat32;
    if (!as_it_is) FillTile(x, {0, 1, size}, true, count == size, tiles + i * kTileFloats);
    values[i] = as_it_is ? x.data<float>() : tiles + i * kTileFloats;
  }
  Interpret(values, size, tiles, y.data<float>());
  return true;
}

void ChainKernel::Run(std::span<const TensorView* const> inputs, const TensorView& y,
                      std::byte* scratch, int threads) const {
  if (y.size() == 0 || RunOneTile(inputs, y, reinterpret_cast<float*>(scratch))) return;
  const Layout layout(inputs, y.shape());
  const int64_t columns = layout.sizes[0];
  const int64_t rows = layout.sizes[1];
  const int64_t width = std::min(columns, kTileFloats);
  const int64_t height = kTileFloats / width;
  const int64_t across = DivideRoundingUp(columns, width);
  const int64_t down = DivideRoundingUp(rows, height);
  const int64_t count = y.size() / (rows * columns) * down * across;
  const double work = static_cast<double>(y.size()) * (kWorkPerElement + 2 * instructions_.size());

  ForEachShare(count, 1, work, threads, [&](Interval part, int worker) {
    auto* tiles = reinterpret_cast<float*>(scratch + worker * WorkerBytes());
    const float* values[kMostInputs + kMostLinks];
    Window held[kMostInputs];
    int64_t place[kMaxRank] = {part.first % across * width, part.first / across % down * height};
    int64_t at = place[0] + (place[1] + part.first / across / down * rows) * columns;
    for (int64_t axis = 2, rest = part.first / across / down; axis < layout.axes; ++axis) {
      place[axis] = std::exchange(rest, rest / layout.sizes[axis]) % layout.sizes[axis];
    }
    for (int64_t tile = part.first; tile < part.end; ++tile) {
      Window window = {0, std::min(height, rows - place[1]), std::min(width, columns - place[0])};
      for (int i = 0; i < inputs_; ++i) {
        window.start = 0;
        for (int axis = 0; axis < layout.axes; ++axis) {
          window.start += place[axis] * layout.strides[axis][i];
        }
        const bool rows_vary = layout.strides[1][i] != 0 || window.rows == 1;
        const bool columns_vary = layout.strides[0][i] != 0 || window.columns == 1;
        if (rows_vary && columns_vary && inputs[i]->dtype() == DType::kFloat32) {
          values[i] = inputs[i]->data<float>() + window.start;
          continue;
        }
        values[i] = tiles + i * kTileFloats;
        if (std::exchange(held[i], window) == window) continue;
        FillTile(*inputs[i], window, rows_vary, columns_vary, tiles + i * kTileFloats);
      }
      const int64_t size = window.rows * window.columns;
      if (y.dtype() == DType::kFloat32) {
        Interpret(values, size, tiles, y.data<float>() + at);
      } else {
        Convert({DType::kFloat32, {size}, Interpret(values, size, tiles, nullptr)},
                {y.dtype(), {size}, y.bytes() + at * SizeOf(y.dtype())});
      }
      at += size;
      for (int axis = 0; axis < layout.axes; place[axis++] = 0) {
        place[axis] += axis == 0 ? width : axis == 1 ? height : 1;
        if (place[axis] < layout.sizes[axis]) break;
      }
    }
  });
}

}  // namespace vivace
