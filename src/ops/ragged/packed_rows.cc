#include "ops/ragged/packed_rows.h"

#include <algorithm>

#include "base/byte_reader.h"
#include "ops/array/shape.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

// A packed row is its rank and sizes, then its elements. A string among those follows its length.

void AppendCount(int64_t count, TextWriter& out) {
  out.Append({reinterpret_cast<const char*>(&count), sizeof(count)});
}

Shape ReadShape(ByteReader& reader) {
  Shape shape;
  for (auto rank = reader.Read<int64_t>(); rank > 0; --rank)
    shape.push_back(reader.Read<int64_t>());
  if (shape.empty() || ElementCount(shape) > static_cast<int64_t>(reader.remaining())) {
    Fail<InputError>("a packed row cannot have shape {}", shape);
  }
  return shape;
}

struct PackRowsOp {
  static constexpr OpTraits kTraits = {.name = "PackRows"};

  static void Infer(Inference& shapes) {
    shapes.Set(0, {shapes.Expect(1, {Dim()}, "the row splits")[0] - 1});
    ResolveAxis(0, shapes.dims(0).size());
  }

  static void Evaluate(Frame& frame) {
    const TensorView& values = frame.input(0);
    const auto splits = frame.input(1).values<const int64_t>();
    if (splits.front() < 0 || splits.back() > values.dim(0) || !std::ranges::is_sorted(splits)) {
      Fail<InputError>("the row splits must rise from 0 to {}, the number of values",
                       values.dim(0));
    }
    Shape shape = values.shape();
    const int64_t width = SizeBetween(shape, 1, shape.size());
    TextWriter writer(frame.text());
    for (size_t row = 0; row + 1 < splits.size(); ++row) {
      shape[0] = splits[row + 1] - splits[row];
      AppendCount(shape.size(), writer);
      for (const int64_t size : shape) AppendCount(size, writer);
      AppendElements(values, splits[row] * width, shape[0] * width, writer);
      frame.out<std::string_view>()[row] = writer.Finish();
    }
  }

  static void AppendElements(const TensorView& x, int64_t first, int64_t count, TextWriter& out) {
    const size_t size = SizeOf(x.dtype());
    if (x.dtype() != DType::kString) {
      return out.Append({reinterpret_cast<const char*>(x.bytes()) + first * size, count * size});
    }
    for (const std::string_view text : StringsOf(x).subspan(first, count)) {
      AppendCount(std::ssize(text), out);
      out.Append(text);
    }
  }
};

struct UnpackRowsOp {
  static constexpr OpTraits kTraits = {.name = "UnpackRows", .sized_by_data = true};
  DType dtype;
  std::optional<Shape> declared;  // Of the values.

  std::string Attributes() const {
    return fmt::format("{}, {}", dtype, declared ? ToString(*declared) : "any rank");
  }

  void Infer(Inference& shapes) const {
    shapes.Set(1, {shapes.Expect(0, {Dim()}, "the packed rows")[0] + 1});
    if (declared) shapes.Set(0, DimsOfDeclared(*declared));
  }

  void Evaluate(Frame& frame) const try {
    const auto rows = StringsOf(frame.input(0));
    auto* splits = frame.Allocate(1, {std::ssize(rows) + 1}).data<int64_t>();
    std::byte* out = frame.Allocate(0, Measure(rows, splits)).bytes();
    for (const std::string_view row : rows) {
      ByteReader reader(row, "a packed row");
      if (!row.empty()) out = ReadElements(reader, ElementCount(ReadShape(reader)), out);
    }
  } catch (const FormatError& error) {
    throw InputError(error.what());
  }

  // Writes the row splits, and returns the shape of all the values.
  Shape Measure(std::span<const std::string_view> rows, int64_t* splits) const {
    std::optional<Dims> common;
    if (declared) common = DimsOfDeclared(*declared);
    *splits = 0;
    for (const std::string_view row : rows) {
      splits[1] = splits[0];
      ++splits;
      if (row.empty()) continue;
      ByteReader reader(row, "a packed row");
      Dims dims = ToDims(ReadShape(reader));
      if (dims == Dims{0}) continue;  // What no rows of an unknown rank unpack to.
      *splits = (*splits + std::exchange(dims[0], Dim())).value();
      common = Unify(common.value_or(dims), dims);
      if (!common) Fail<InputError>("a row of shape {} does not fit the others", dims);
    }
    Shape shape = DeclaredShape(common.value_or(Dims{Dim()}));
    std::ranges::replace(shape, kAnySize, 0);
    shape[0] = *splits;
    return shape;
  }

  std::byte* ReadElements(ByteReader& reader, int64_t count, std::byte* out) const {
    const size_t size = count * SizeOf(dtype);
    if (dtype != DType::kString) CopyBytes(reader.Take(size).data(), size, out);
    for (int64_t i = 0; dtype == DType::kString && i < count; ++i) {
      reinterpret_cast<std::string_view*>(out)[i] = reader.Take(reader.Read<uint64_t>());
    }
    return out + size;
  }
};

}  // namespace

Value PackRows(Value values, Value row_splits) {
  return Emit(PackRowsOp{}, {values, AsInt64(row_splits)}, DType::kString);
}

RaggedRows UnpackRows(Value packed, DType dtype, const std::optional<Shape>& inner) {
  // Not every byte is a bool.
  UnpackRowsOp op = {dtype == DType::kBool ? DType::kUInt8 : dtype, inner};
  if (op.declared) op.declared->Insert(0, kAnySize);
  const Values results = EmitMany(op, {RequireStrings(packed)}, {op.dtype, DType::kInt64});
  return {Cast(results[0], dtype), results[1]};
}

}  // namespace vivace
