#include "ops/control/uneven_list.h"

#include <algorithm>
#include <cstring>

#include "ops/text/common.h"

namespace vivace {
namespace {

// An item is its rank in a byte, its sizes in int64, and its elements.

struct PackOp {
  static constexpr OpTraits kTraits = {.name = "PackItems"};

  static void Infer(Inference& shapes) {
    if (shapes.input_count() > 1) shapes.Set(0, shapes.Expect(1, {Dim()}, "the lengths"));
    const Dims dims = shapes.dims(0);
    const Dim rows = dims[ResolveAxis(0, dims.size())];
    if (shapes.input_count() == 1) shapes.Set(0, {rows});
  }
  static void Evaluate(Frame& frame) {
    const TensorView& x = frame.input(0);
    const int64_t* lengths = frame.in<int64_t>(1);
    const size_t row_size = SizeBetween(x.shape(), 1, x.rank()) * SizeOf(x.dtype());
    Shape shape = lengths != nullptr ? x.shape() : x.shape().From(1);
    TextWriter writer(frame.text());
    int64_t row = 0;
    for (std::string_view& item : frame.output().values<std::string_view>()) {
      const int64_t rows = lengths != nullptr ? shape[0] = *lengths++ : 1;
      if (rows < 0 || rows > x.dim(0) - row) break;
      writer.Append(static_cast<char>(shape.size()));
      for (const int64_t size : shape)
        writer.Append({reinterpret_cast<const char*>(&size), sizeof size});
      writer.Append({reinterpret_cast<const char*>(x.bytes()) + row * row_size, rows * row_size});
      item = writer.Finish();
      row += rows;
      if (&item == &frame.output().values<std::string_view>().back() && row == x.dim(0)) return;
    }
    if (frame.output().size() > 0 || x.dim(0) > 0)
      Fail<InputError>("the lengths of a list's items do not add up to {}", x.dim(0));
  }
};

struct UnpackOp {
  static constexpr OpTraits kTraits = {.name = "UnpackItems", .sized_by_data = true};
  DType dtype;
  std::optional<Shape> expected;
  bool stacks;

  std::string Attributes() const {
    return fmt::format("{} {} {}", dtype, stacks, expected ? fmt::format("{}", *expected) : "");
  }
  void Infer(Inference& shapes) const {
    const Dims count = shapes.Expect(0, {Dim()}, "the list");
    shapes.Set(1, count);
    if (!expected) return;
    Dims dims = DimsOfDeclared(*expected);
    if (stacks) {
      dims.Insert(0, count[0]);
    } else {
      dims[ResolveAxis(0, dims.size())] = Dim();
    }
    shapes.Set(0, dims);
  }

  // Its shape, with a first axis of 1 if the items are stacked. `item` is left with the elements.
  Shape ShapeOf(std::string_view& item) const {
    if (item.empty()) Fail<InputError>("an item of a list was never written");
    const int rank = static_cast<uint8_t>(item[0]);
    bool fits = rank < kMaxRank && item.size() > rank * sizeof(int64_t) && (stacks || rank > 0) &&
                (!expected || expected->size() == rank);
    Shape shape = stacks ? Shape{1} : Shape();
    auto bytes = static_cast<double>(SizeOf(dtype));
    for (int axis = 0; axis < rank && fits; ++axis) {
      int64_t size = 0;
      std::memcpy(&size, item.data() + 1 + axis * sizeof size, sizeof size);
      const int64_t wanted = expected && (stacks || axis > 0) ? (*expected)[axis] : kAnySize;
      fits = size >= 0 && size <= INT32_MAX && (wanted == kAnySize || wanted == size);
      bytes *= static_cast<double>(size);
      shape.Insert(shape.size(), size);
    }
    if (fits) item.remove_prefix(1 + rank * sizeof(int64_t));
    if (!fits || bytes != static_cast<double>(item.size()))
      Fail<InputError>("an item of a list does not have the shape that is expected of it");
    return shape;
  }

  void Evaluate(Frame& frame) const {
    const auto items = StringsOf(frame.input(0));
    auto* lengths = frame.Allocate(1, {std::ssize(items)}).data<int64_t>();
    Shape all = expected.value_or(stacks ? Shape() : Shape{0});
    std::replace(all.begin(), all.end(), kAnySize, int64_t{0});
    if (stacks) all.Insert(0, 0);
    int64_t rows = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      std::string_view item = items[i];
      const Shape shape = ShapeOf(item);
      if (i > 0 && shape.From(1) != all.From(1))
        Fail<InputError>("a list's items of shapes {} and {} do not fit together", all, shape);
      all = shape;
      rows += lengths[i] = shape[0];
    }
    all[0] = rows;
    std::byte* out = frame.Allocate(0, all).bytes();
    for (std::string_view item : items) {
      ShapeOf(item);
      CopyBytes(item.data(), item.size(), std::exchange(out, out + item.size()));
    }
  }
};

Values Unpack(Value list, DType dtype, const std::optional<Shape>& item, bool stacks) {
  if (dtype == DType::kString) Fail<UnsupportedError>("its strings have uneven shapes");
  return EmitMany(UnpackOp{dtype, item, stacks}, {RequireStrings(list)}, {dtype, DType::kInt64});
}

}  // namespace

Value PackItems(Value x, Value lengths) {
  if (x.dtype() == DType::kString) Fail<UnsupportedError>("its strings have uneven shapes");
  return Emit(PackOp{}, lengths ? Values{x, AsInt64(lengths)} : Values{x}, DType::kString);
}

Value StackItems(Value list, DType dtype, const std::optional<Shape>& item) {
  return Unpack(list, dtype, item, true)[0];
}

Values JoinItems(Value list, DType dtype, const std::optional<Shape>& item) {
  return Unpack(list, dtype, item, false);
}

}  // namespace vivace
