#include "ops/ragged/sparse.h"

#include <algorithm>

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/sort.h"
#include "ops/common.h"

namespace vivace {
namespace {

Dims CheckedIndices(const Inference& shapes) {
  const Dim rank = shapes.Expect(1, {Dim()}, "the dense shape")[0];
  return shapes.Expect(0, {Dim(), rank}, "the indices");
}

Shape SizesIn(const TensorView& vector) {
  const auto sizes = vector.values<const int64_t>();
  return {sizes.begin(), sizes.end()};
}

// Inputs: indices, shape, new shape. Outputs: indices and shape.
struct ReshapeSparseOp {
  static constexpr OpTraits kTraits = {.name = "ReshapeSparse"};

  static void Infer(Inference& shapes) {
    const Dim rank = shapes.Expect(2, {Dim()}, "the new shape")[0];
    shapes.Set(0, {CheckedIndices(shapes)[0], rank});
    shapes.Set(1, {rank});
  }

  static void Evaluate(Frame& frame) {
    const Shape from = SizesIn(frame.input(1));
    Shape to = SizesIn(frame.input(2));
    if (int64_t* open = std::find(to.begin(), to.end(), -1); open != to.end()) {
      *open = 1;
      *open = ElementCount(from) / std::max<int64_t>(ElementCount(to), 1);
    }
    if (ElementCount(to) != ElementCount(from)) {
      Fail<InputError>("shape {} cannot be reshaped to {}", from, SizesIn(frame.input(2)));
    }
    std::copy(to.begin(), to.end(), frame.out<int64_t>(1));
    for (int64_t i = 0; i < frame.input(0).dim(0); ++i) {
      int64_t place = PickedPlace(from, frame.input(0), i);
      for (int axis = to.size() - 1; axis >= 0; place /= to[axis--]) {
        frame.out<int64_t>()[i * to.size() + axis] = place % to[axis];
      }
    }
  }
};

// Inputs: indices and shape. Outputs: the new indices; for each, the old element, or one past the
// last for a new one; and as in FilledRows.
struct FillEmptyRowsOp {
  static constexpr OpTraits kTraits = {.name = "FillEmptyRows", .sized_by_data = true};

  static void Infer(Inference& shapes) {
    const Dims indices = CheckedIndices(shapes);
    if (indices[1] == 0) Fail<InputError>("a scalar has no rows");
    shapes.Set(0, {Dim(), indices[1]});
    shapes.Set(1, {Dim()});
    shapes.Set(2, {Dim()});
    shapes.Set(3, {indices[0]});
  }

  static void Evaluate(Frame& frame) {
    const int64_t count = frame.input(0).dim(0);
    const int64_t rank = frame.input(0).dim(1);
    const int64_t rows = *frame.in<int64_t>(1);
    const auto* indices = frame.in<int64_t>(0);
    bool* empty = frame.Allocate(2, {rows}).data<bool>();
    auto* next = frame.Scratch<int64_t>(rows);
    std::fill_n(next, rows, 0);
    for (int64_t i = 0; i < count; ++i) ++next[CheckedIndex(indices[i * rank], rows)];
    int64_t total = 0;
    for (int64_t row = 0; row < rows; ++row) {
      empty[row] = next[row] == 0;
      total += std::max<int64_t>(std::exchange(next[row], total), 1);
    }

    auto* filled = frame.Allocate(0, {total, rank}).data<int64_t>();
    auto* sources = frame.Allocate(1, {total}).data<int64_t>();
    auto* places = frame.Allocate(3, {count}).data<int64_t>();
    std::fill_n(filled, total * rank, 0);
    for (int64_t row = 0; row < rows; ++row) {
      filled[next[row] * rank] = row;
      sources[next[row]] = count;
    }
    for (int64_t i = 0; i < count; ++i) {
      places[i] = next[indices[i * rank]]++;
      sources[places[i]] = i;
      std::copy_n(indices + i * rank, rank, filled + places[i] * rank);
    }
  }
};

Values Positions(const Sparse& x) {
  RequireDType(x.indices, DType::kInt64, "the indices");
  RequireDType(x.shape, DType::kInt64, "the dense shape");
  return {x.indices, x.shape};
}

}  // namespace

Sparse ReshapeSparse(const Sparse& x, Value shape) {
  RequireDType(shape, DType::kInt64, "the new shape");
  Values inputs = Positions(x);
  inputs.push_back(shape);
  const Values reshaped = EmitMany(ReshapeSparseOp{}, inputs, {DType::kInt64, DType::kInt64});
  return {reshaped[0], x.values, reshaped[1]};
}

Sparse ReorderSparse(const Sparse& x) {
  const Value places = Reshape(ReshapeSparse(x, Ints({-1})).indices, {-1});
  const Value order = Sort(places, 0).indices;
  return {Gather(x.indices, order), Gather(x.values, order), x.shape};
}

FilledRows FillEmptyRows(const Sparse& x, Value fill) {
  const Values out = EmitMany(FillEmptyRowsOp{}, Positions(x),
                              {DType::kInt64, DType::kInt64, DType::kBool, DType::kInt64});
  const Value choices = Concat({Reshape(x.values, {SizeOf(x.indices, 0)}), Reshape(fill, {1})}, 0);
  return {{out[0], Gather(choices, out[1]), x.shape}, out[2], out[3]};
}

}  // namespace vivace
