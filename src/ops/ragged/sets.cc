#include "ops/ragged/sets.h"

#include <algorithm>
#include <compare>

#include "ops/text/common.h"

namespace vivace {
namespace {

// Inputs: two Sparse, with values of int64 or strings. Outputs: one.
struct SetsOp {
  static constexpr OpTraits kTraits = {.name = "CombineSets", .sized_by_data = true};
  SetOperation operation;

  std::string Attributes() const { return std::to_string(static_cast<int>(operation)); }
  static void Infer(Inference& shapes) {
    const Dim rank = shapes.Expect(5, shapes.Expect(2, {Dim()}, "a shape"), "a shape")[0];
    for (const int first : {0, 3})
      shapes.Expect(first, {shapes.Expect(first + 1, {Dim()}, "the values")[0], rank},
                    "the indices");
    shapes.Set(0, {Dim(), rank});
    shapes.Set(1, {Dim()});
    shapes.Set(2, {rank});
  }

  template <typename T>
  struct Member {
    const int64_t* set;  // Its indices but the last.
    T value;
    int sides;  // Bit 0 for the first operand, and bit 1 for the second.
  };

  template <typename T>
  void Combine(Frame& frame, int64_t rank) const {
    auto* const all = frame.Scratch<Member<T>>(frame.input(1).size() + frame.input(4).size());
    Member<T>* end = all;
    for (const int first : {0, 3}) {
      const int64_t* index = frame.in<int64_t>(first);
      for (const T& value : frame.input(first + 1).template values<const T>()) {
        for (int64_t axis = 0; axis < rank; ++axis) {
          if (index[axis] < 0 || index[axis] >= frame.in<int64_t>(first + 2)[axis])
            Fail<InputError>("index {} of a set's member is out of range", index[axis]);
        }
        *end++ = {std::exchange(index, index + rank), value, first == 0 ? 1 : 2};
      }
    }
    const auto set_order = [rank](const Member<T>& a, const Member<T>& b) {
      return std::lexicographical_compare_three_way(a.set, a.set + rank - 1, b.set,
                                                    b.set + rank - 1);
    };
    const auto before = [&](const Member<T>& a, const Member<T>& b) {
      return std::is_neq(set_order(a, b)) ? std::is_lt(set_order(a, b)) : a.value < b.value;
    };
    std::sort(all, end, before);
    int64_t count = 0;
    for (const Member<T>* next = all; next != end;) {
      Member<T> member = *next;
      for (; next != end && !before(member, *next); ++next) member.sides |= next->sides;
      const int wanted = operation == SetOperation::kDifference ? 1 : 3;
      if (operation == SetOperation::kUnion || member.sides == wanted) all[count++] = member;
    }
    auto* indices = frame.Allocate(0, {count, rank}).template data<int64_t>();
    auto* values = frame.Allocate(1, {count}).template data<T>();
    int64_t longest = 0;
    for (int64_t i = 0, place = 0; i < count; ++i) {
      if (i > 0 && std::is_neq(set_order(all[i - 1], all[i]))) place = 0;
      indices = std::copy_n(all[i].set, rank - 1, indices);
      *indices++ = place++;
      values[i] = all[i].value;
      longest = std::max(longest, place);
    }
    auto* shape = frame.Allocate(2, {rank}).template data<int64_t>();
    *std::copy_n(frame.in<int64_t>(2), rank - 1, shape) = longest;
  }

  void Evaluate(Frame& frame) const {
    const int64_t rank = frame.input(2).size();
    const int64_t* shape = frame.in<int64_t>(2);
    if (rank < 2 || !std::equal(shape, shape + rank - 1, frame.in<int64_t>(5)))
      Fail<InputError>("sets need two axes or more, and the same sizes on all but the last");
    Visit<int64_t, std::string_view>(frame.input(1).dtype(),
                                     [&]<typename T>(T) { this->Combine<T>(frame, rank); });
  }
};

}  // namespace

Sparse CombineSets(const Sparse& a, const Sparse& b, SetOperation operation) {
  RequireSameDType(a.values, b.values);
  Values inputs;
  for (const Sparse& x : {a, b}) {
    const Value values = x.values.dtype() == DType::kString ? x.values : AsInt64(x.values);
    inputs.insert(inputs.end(), {AsInt64(x.indices), values, AsInt64(x.shape)});
  }
  const Values parts =
      EmitMany(SetsOp{operation}, inputs, {DType::kInt64, inputs[1].dtype(), DType::kInt64});
  return {parts[0], Cast(parts[1], a.values.dtype()), parts[2]};
}

}  // namespace vivace
