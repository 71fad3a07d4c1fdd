#include "ops/array/sort.h"

#include <algorithm>
#include <numeric>

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

// An order in which NaN comes last, as std::sort needs one that is total.
template <typename T>
bool Below(T a, T b) {
  return a < b || (b != b && a == a);
}

// Fills `best` with the places of the best elements, in order. Of equal ones the first is better.
template <bool kLargest, typename T>
void FindBest(const T* x, int64_t length, std::span<int32_t> best) {
  const auto beats = [](T a, T b) { return kLargest ? Below(b, a) : Below(a, b); };
  const auto is_better = [&](int32_t a, int32_t b) {
    return beats(x[a], x[b]) || (!beats(x[b], x[a]) && a < b);
  };
  std::iota(best.begin(), best.end(), 0);
  std::ranges::make_heap(best, is_better);
  T worst = x[best[0]];
  for (int64_t i = std::ssize(best); i < length; ++i) {
    if (kLargest ? x[i] <= worst : x[i] >= worst) continue;  // Nearly all end here.
    if (!beats(x[i], worst)) continue;
    std::ranges::pop_heap(best, is_better);
    best.back() = static_cast<int32_t>(i);
    std::ranges::push_heap(best, is_better);
    worst = x[best[0]];
  }
  std::ranges::sort(best, is_better);
}

struct TopKOp {
  static constexpr OpTraits kTraits = {.name = "TopK", .shape_inputs = 0b10};
  bool largest;

  std::string Attributes() const { return largest ? "largest" : "smallest"; }
  static bool KeepsRowsApart(const Node& node) { return WorksWithinRows(node, -1); }

  static void Infer(Inference& shapes) {
    Dims dims = shapes.dims(0);
    shapes.Expect(1, {}, "k");
    const Dim k = shapes.ranked(1) ? shapes.contents(1)[0] : Dim();
    const Dim length = dims[ResolveAxis(-1, dims.size())];
    if (k.known() && length.known() && k.value() > length.value()) {
      Fail<InputError>("k is {}, but there are only {} elements to choose from", k, length);
    }
    if (length.known() && length.value() > INT32_MAX) {
      Fail<InputError>("{} elements are too many to rank", length);
    }
    dims.back() = k;
    shapes.Set(0, dims);
    shapes.Set(1, dims);
  }

  void Evaluate(Frame& frame) const {
    if (frame.output().size() == 0) return;
    const int64_t length = frame.input(0).dim(-1);
    const int64_t k = frame.output().dim(-1);
    VisitNumber(frame.output().dtype(), [&]<typename T>(T) {
      for (int64_t row = 0; row < frame.output().size() / k; ++row) {
        const T* x = frame.in<T>(0) + row * length;
        int32_t* best = frame.out<int32_t>(1) + row * k;
        (largest ? FindBest<true, T> : FindBest<false, T>)(x, length, {best, best + k});
        for (int64_t i = 0; i < k; ++i) frame.out<T>()[row * k + i] = x[best[i]];
      }
    });
  }
};

struct SearchSortedOp {
  static constexpr OpTraits kTraits = {.name = "SearchSorted"};
  bool right;

  std::string Attributes() const { return right ? "right" : "left"; }

  static void Infer(Inference& shapes) {
    const Dim rows = shapes.Expect(0, {Dim(), Dim()}, "the sorted sequence")[0];
    shapes.Set(0, shapes.Expect(1, {rows, Dim()}, "the values to find"));
  }

  void Evaluate(Frame& frame) const {
    const int64_t length = frame.input(0).dim(1);
    const TensorView& values = frame.input(1);
    VisitNumber(values.dtype(), [&]<typename T>(T) {
      for (int64_t i = 0; i < values.size(); ++i) {
        const T* row = frame.in<T>(0) + i / values.dim(1) * length;
        const T value = values.data<T>()[i];
        frame.out<int64_t>()[i] = (right ? std::upper_bound(row, row + length, value)
                                         : std::lower_bound(row, row + length, value)) -
                                  row;
      }
    });
  }
};

// For each row of `x`, the first row that equals it. A row with a NaN equals no other.
template <typename T>
void FindFirstTwins(const T* x, int64_t rows, int64_t width, int64_t* order, int64_t* first) {
  const auto before = [&](int64_t a, int64_t b) {
    return std::lexicographical_compare(x + a * width, x + (a + 1) * width, x + b * width,
                                        x + (b + 1) * width, Below<T>);
  };
  std::iota(order, order + rows, 0);
  std::sort(order, order + rows,
            [&](int64_t a, int64_t b) { return before(a, b) || (!before(b, a) && a < b); });
  for (int64_t i = 0; i < rows; ++i) {
    const T* row = x + order[i] * width;
    const bool repeats = i > 0 && std::equal(row, row + width, x + order[i - 1] * width);
    first[order[i]] = repeats ? first[order[i - 1]] : order[i];
  }
}

// The outputs are the positions of the distinct rows, then as in Distinct.
struct UniqueOp {
  static constexpr OpTraits kTraits = {.name = "Unique", .sized_by_data = true};

  static void Infer(Inference& shapes) {
    shapes.Set(0, {Dim()});
    shapes.Set(2, {Dim()});
    shapes.Set(1,
               {shapes.ranked(0) ? shapes.dims(0)[ResolveAxis(0, shapes.dims(0).size())] : Dim()});
  }

  static void Evaluate(Frame& frame) {
    const TensorView& x = frame.input(0);
    const int64_t rows = x.dim(0);
    auto* places = frame.Allocate(1, {rows}).data<int64_t>();
    Visit<float, double, int32_t, int64_t, std::string_view>(x.dtype(), [&]<typename T>(T) {
      FindFirstTwins(x.data<T>(), rows, SizeBetween(x.shape(), 1, x.rank()),
                     frame.Scratch<int64_t>(rows), places);
    });
    int64_t count = 0;
    for (int64_t i = 0; i < rows; ++i) count += places[i] == i ? 1 : 0;
    auto* positions = frame.Allocate(0, {count}).data<int64_t>();
    auto* counts = frame.Allocate(2, {count}).data<int64_t>();
    std::fill_n(counts, count, 0);
    for (int64_t i = 0, next = 0; i < rows; ++i) {
      if (places[i] == i) positions[next] = i;
      places[i] = places[i] == i ? next++ : places[places[i]];
      ++counts[places[i]];
    }
  }
};

}  // namespace

Ranking TopK(Value x, Value k, bool largest) {
  const Value wide = Widened(x);
  const Values top = EmitMany(TopKOp{largest}, {wide, AsIndex(k)}, {wide.dtype(), DType::kInt32});
  return {Cast(top[0], x.dtype()), top[1]};
}

Ranking Sort(Value x, int axis, bool descending) {
  const Ranking all = TopK(MoveAxis(x, axis, -1), SizeOf(x, axis), descending);
  return {MoveAxis(all.values, -1, axis), MoveAxis(all.indices, -1, axis)};
}

Value SearchSorted(Value sorted, Value values, bool right) {
  RequireSameDType(sorted, values);
  return Emit(SearchSortedOp{right}, {Widened(sorted), Widened(values)}, DType::kInt64);
}

Distinct Unique(Value x) {
  const Values found = EmitMany(UniqueOp{}, {x.dtype() == DType::kString ? x : Widened(x)},
                                {DType::kInt64, DType::kInt64, DType::kInt64});
  return {Gather(x, found[0]), found[1], found[2]};
}

}  // namespace vivace
