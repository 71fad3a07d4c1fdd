#include "ops/text/join.h"

#include <algorithm>
#include <utility>

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

// The strings `part(0)` to `part(count - 1)`, with the separator between them.
template <typename Part>
std::string_view Joined(int64_t count, std::string_view separator, TextWriter& out, Part part) {
  if (count == 1) return part(0);
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) out.Append(separator);
    out.Append(part(i));
  }
  return out.Finish();
}

struct JoinOp {
  static constexpr OpTraits kTraits = {.name = "StringJoin"};
  std::string separator;

  std::string Attributes() const { return Spelled(separator); }
  static void Infer(Inference& shapes) {
    Dims result;
    for (int i = 0; i < shapes.input_count(); ++i) {
      const Dims dims = shapes.dims(i);
      if (!dims.empty()) result = result.empty() ? dims : shapes.Expect(i, result, "a part");
    }
    shapes.Set(0, result);
  }
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
  void Evaluate(Frame& frame) const {
    TextWriter writer(frame.text());
    for (int64_t at = 0; at < frame.output().size(); ++at) {
      frame.out<std::string_view>()[at] =
          Joined(frame.input_count(), separator, writer, [&](int i) {
            return frame.in<std::string_view>(i)[frame.input(i).rank() == 0 ? 0 : at];
          });
    }
  }
};

struct JoinLastAxesOp {
  static constexpr OpTraits kTraits = {.name = "ReduceJoin"};
  int kept_axes;
  std::string separator;

  std::string Attributes() const { return fmt::format("{}, {}", kept_axes, Spelled(separator)); }
  void Infer(Inference& shapes) const { shapes.Set(0, shapes.dims(0).Sub(0, kept_axes)); }
  bool KeepsRowsApart(const Node& /*node*/) const { return kept_axes > 0; }
  void Evaluate(Frame& frame) const {
    const int64_t count = SizeBetween(frame.input(0).shape(), kept_axes, frame.input(0).rank());
    const auto* parts = frame.in<std::string_view>(0);
    TextWriter writer(frame.text());
    for (std::string_view& joined : frame.output().values<std::string_view>()) {
      joined = Joined(count, separator, writer, [&](int64_t i) { return parts[i]; });
      parts += count;
    }
  }
};

struct SegmentJoinOp {
  static constexpr OpTraits kTraits = {.name = "SegmentJoin", .shape_inputs = 0b100};
  std::string separator;

  std::string Attributes() const { return Spelled(separator); }
  static void Infer(Inference& shapes) {
    const Dims x = shapes.dims(0);
    const int leading = std::min(shapes.dims(1).size(), x.size());
    shapes.Expect(1, x.Sub(0, leading), "the segment ids");
    shapes.Expect(2, {}, "the number of segments");
    Dims result = shapes.contents(2);
    result.Append(x.From(leading));
    shapes.Set(0, result);
  }
  void Evaluate(Frame& frame) const {
    const auto ids = frame.input(1).values<const int64_t>();
    const TensorView& output = frame.output();
    const int64_t inner = SizeBetween(output.shape(), 1, output.rank());
    auto* const order = frame.Scratch<std::pair<int64_t, int64_t>>(ids.size());
    for (size_t row = 0; row < ids.size(); ++row) {
      order[row] = {CheckedIndex(ids[row], output.dim(0)), row};
    }
    std::sort(order, order + ids.size());
    auto* out = output.data<std::string_view>();
    std::fill_n(out, output.size(), std::string_view());
    TextWriter writer(frame.text());
    for (size_t first = 0, last = 0; first < ids.size(); first = last) {
      while (last < ids.size() && order[last].first == order[first].first) ++last;
      for (int64_t k = 0; k < inner; ++k) {
        out[order[first].first * inner + k] =
            Joined(last - first, separator, writer, [&](int64_t i) {
              return frame.in<std::string_view>(0)[order[first + i].second * inner + k];
            });
      }
    }
  }
};

struct NGramsOp : NGramOptions {
  static constexpr OpTraits kTraits = {.name = "NGrams", .sized_by_data = true};

  std::string Attributes() const {
    std::string text;
    for (const int64_t width : widths) text += fmt::format("{} ", width);
    return text + fmt::format("{}, {}, {}, pad={}, keep_short={}", Spelled(separator),
                              Spelled(left_pad), Spelled(right_pad), pad_width, keep_short_rows);
  }
  static void Infer(Inference& shapes) {
    shapes.Set(0, {Dim()});
    shapes.Set(1, {RowSplitsLength(shapes, 0)});
  }

  // Calls `visit(start, width)` for each n-gram of a row. Places outside the row stand for pads.
  template <typename Visit>
  void ForEachWindow(int64_t length, Visit visit) const {
    bool any = false;
    for (const int64_t width : widths) {
      const int64_t pads = pad_width < 0 ? width - 1 : std::min(pad_width, width - 1);
      for (int64_t start = -pads; start + width <= length + pads; ++start, any = true) {
        visit(start, width);
      }
    }
    if (keep_short_rows && !any && length > 0) visit(-pad_width, length + 2 * pad_width);
  }

  void Evaluate(Frame& frame) const {
    const auto splits = CheckedRowSplits(frame, 0);
    // TensorFlow gives no n-grams, not even of pads alone, if the whole batch has no tokens.
    const size_t rows = splits.back() == 0 ? 0 : splits.size() - 1;
    const auto new_splits = frame.Allocate(1, frame.input(1).shape()).values<int64_t>();
    std::fill(new_splits.begin(), new_splits.end(), 0);
    int64_t count = 0;
    for (size_t row = 0; row < rows; ++row) {
      ForEachWindow(splits[row + 1] - splits[row], [&](int64_t, int64_t) { ++count; });
      new_splits[row + 1] = count;
    }
    auto* out = frame.Allocate(0, {count}).data<std::string_view>();
    TextWriter writer(frame.text());
    for (size_t row = 0; row < rows; ++row) {
      const auto* tokens = frame.in<std::string_view>(0) + splits[row];
      const int64_t length = splits[row + 1] - splits[row];
      ForEachWindow(length, [&](int64_t start, int64_t width) {
        *out++ = Joined(width, separator, writer, [&](int64_t i) -> std::string_view {
          if (start + i < 0) return left_pad;
          return start + i < length ? tokens[start + i] : right_pad;
        });
      });
    }
  }
};

}  // namespace

Value StringJoin(const Values& parts, std::string separator) {
  for (const Value part : parts) RequireStrings(part, "a part");
  return Emit(JoinOp{std::move(separator)}, parts, DType::kString);
}

Value ReduceJoin(Value x, const Shape& axes, std::string separator, bool keep_axes) {
  const int rank = RequireStrings(x).rank();
  const PerAxis<bool> joined = MarkAxes(axes, rank);
  Shape order;
  for (int axis = 0; axis < rank; ++axis) {
    if (!joined[axis]) order.push_back(axis);
  }
  const int kept_axes = order.size();
  if (kept_axes + axes.size() != rank) Fail<InputError>("the axes {} hold one twice", axes);
  for (const int64_t axis : axes) order.Insert(kept_axes, ResolveAxis(axis, rank));
  Value y = Emit(JoinLastAxesOp{kept_axes, std::move(separator)}, {Transpose(x, order)}, x.dtype());
  for (int axis = 0; keep_axes && axis < rank; ++axis) {
    if (joined[axis]) y = ExpandDims(y, axis);
  }
  return y;
}

Value SegmentJoin(Value x, Value ids, Value count, std::string separator) {
  return Emit(SegmentJoinOp{std::move(separator)},
              {RequireStrings(x), AsInt64(ids), AsIndex(count)}, DType::kString);
}

RaggedRows NGrams(const RaggedRows& tokens, NGramOptions options) {
  constexpr int64_t kWidest = 1 << 12;
  for (const int64_t width : options.widths) {
    if (width < 1 || width > kWidest) {
      Fail<InputError>("an n-gram's width is {}, but must be from 1 to {}", width, kWidest);
    }
  }
  if (options.widths.empty() && (options.pad_width < 0 || options.pad_width > kWidest)) {
    Fail<InputError>("n-grams of no width cannot have {} pads", options.pad_width);
  }
  const Values parts = EmitMany(NGramsOp{std::move(options)},
                                {RequireStrings(tokens.values), AsInt64(tokens.row_splits)},
                                {DType::kString, DType::kInt64});
  return {parts[0], parts[1]};
}

}  // namespace vivace
