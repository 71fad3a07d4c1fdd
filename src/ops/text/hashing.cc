#include "ops/text/hashing.h"

#include <algorithm>

#include "ops/array/gather.h"
#include "ops/text/common.h"
#include "text/numbers.h"

namespace vivace {
namespace {

struct HashBucketOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "HashBucket"};
  enum Function : uint8_t { kFast, kStrong, kLegacy };
  Function function;
  int64_t buckets;
  SipKey key;

  std::string Attributes() const {
    if (function == kStrong) return fmt::format("{}, key=({}, {})", buckets, key[0], key[1]);
    return fmt::format("{}, {}", buckets, function == kFast ? "fast" : "legacy");
  }
  uint64_t Hash(std::string_view text) const {
    if (function == kStrong) return SipHash(key, text);
    return function == kFast ? Fingerprint64(text) : LegacyHash64(text);
  }
  void Evaluate(Frame& frame) const {
    MapStrings<int64_t>(frame, [&](std::string_view text) { return Hash(text) % buckets; });
  }
};

Value EmitHashBucket(HashBucketOp::Function function, Value x, int64_t buckets, SipKey key = {}) {
  if (buckets < 1) Fail<InputError>("there are {} buckets, but must be at least 1", buckets);
  return Emit(HashBucketOp{{}, function, buckets, key}, {RequireStrings(x)}, DType::kInt64);
}

// One column of a cross, during a call.
struct Column {
  const TensorView* values;
  const int64_t* splits;  // Null if it is dense.
  int64_t picked;

  int64_t Start(int64_t row) const {
    return splits != nullptr ? splits[row] : row * values->dim(1);
  }
  bool holds_text() const { return values->dtype() == DType::kString; }
  std::string_view text() const { return values->data<std::string_view>()[picked]; }
  const int64_t& number() const { return values->data<int64_t>()[picked]; }
};

// Inputs: the values and the row splits of each column, then the separator if there is one.
struct CrossBaseOp {
  static void Infer(Inference& shapes) {
    Dims splits = {Dim()};
    for (int i = 0; i + 1 < shapes.input_count(); i += 2) {
      const Dim length = shapes.has_input(i + 1)
                             ? RowSplitsLength(shapes, i)
                             : shapes.Expect(i, {Dim(), Dim()}, "a dense column")[0] + 1;
      if (Differ(length, splits[0])) {
        Fail<InputError>("columns of {} and {} rows cannot be crossed", splits[0] - 1, length - 1);
      }
      splits[0] = Better(splits[0], length);
    }
    shapes.Set(0, {Dim()});
    shapes.Set(1, splits);
  }

  // Sets each value of the output to `combine` of the columns, with their picks set.
  template <typename T, typename Combine>
  static void Fill(Frame& frame, Combine combine) {
    const size_t count = frame.input_count() / 2;
    const std::span<Column> columns(frame.Scratch<Column>(count), count);
    for (int i = 0; Column & column : columns) {
      column = {&frame.input(i),
                frame.has_input(i + 1) ? CheckedRowSplits(frame, i).data() : nullptr};
      i += 2;
    }
    const int64_t rows = frame.has_input(1) ? frame.input(1).size() - 1 : frame.input(0).dim(0);
    auto* splits = frame.Allocate(1, {rows + 1}).data<int64_t>();
    splits[0] = 0;
    for (int64_t row = 0; row < rows; ++row) {
      Dim ways = 1;  // Which checks for overflow.
      for (const Column& column : columns)
        ways = ways * (column.Start(row + 1) - column.Start(row));
      splits[row + 1] = (ways + splits[row]).value();
    }
    T* out = frame.Allocate(0, {splits[rows]}).template data<T>();
    for (int64_t row = 0; row < rows; ++row) {
      for (Column& column : columns) column.picked = column.Start(row);
      for (int64_t at = splits[row]; at < splits[row + 1]; ++at) {
        out[at] = combine(columns);
        for (size_t i = count; i-- > 0 && ++columns[i].picked == columns[i].Start(row + 1);) {
          columns[i].picked = columns[i].Start(row);
        }
      }
    }
  }
};

struct CrossOp : CrossBaseOp {
  static constexpr OpTraits kTraits = {.name = "Cross", .sized_by_data = true};

  static void Evaluate(Frame& frame) {
    const auto separator = OnlyString(frame.input(frame.input_count() - 1), "the separator");
    TextWriter writer(frame.text());
    Fill<std::string_view>(frame, [&](std::span<const Column> columns) {
      for (const Column& column : columns) {
        if (&column != columns.data()) writer.Append(separator);
        column.holds_text() ? writer.Append(column.text())
                            : AppendNumber(column.number(), {}, writer);
      }
      return writer.Finish();
    });
  }
};

struct HashedCrossOp : CrossBaseOp {
  static constexpr OpTraits kTraits = {.name = "HashedCross", .sized_by_data = true};
  int64_t buckets;
  std::optional<uint64_t> seed;  // Absent in a salted cross.
  std::optional<SipKey> salt;

  std::string Attributes() const {
    if (salt) return fmt::format("{}, salt=({}, {})", buckets, (*salt)[0], (*salt)[1]);
    return seed ? fmt::format("{}, key={}", buckets, *seed) : std::to_string(buckets);
  }
  uint64_t Hash(const Column& column) const {
    if (!column.holds_text() && (seed || column.splits == nullptr)) return column.number();
    // TensorFlow hashes only the low four bytes of an integer.
    const std::string_view bytes =
        column.holds_text() ? column.text()
                            : std::string_view(reinterpret_cast<const char*>(&column.number()), 4);
    return salt ? SipHash(*salt, bytes) : Fingerprint64(bytes);
  }
  void Evaluate(Frame& frame) const {
    Fill<int64_t>(frame, [&](std::span<const Column> columns) {
      uint64_t hash = seed ? *seed : Hash(columns[0]);
      for (const Column& column : columns.subspan(seed ? 0 : 1)) {
        hash = FingerprintCat64(hash, Hash(column));
      }
      return hash % (buckets > 0 ? buckets : INT64_MAX);
    });
  }
};

template <typename Op>
RaggedRows EmitCross(Op op, const std::vector<RaggedRows>& columns, Value separator = {}) {
  if (columns.empty()) Fail<InputError>("there are no columns to cross");
  Values inputs;
  for (const auto& [values, splits] : columns) {
    if (values.dtype() != DType::kString && !IsInteger(values.dtype())) {
      Fail<InputError>("columns to cross hold strings or integers, not {}", values.dtype());
    }
    inputs.push_back(values.dtype() == DType::kString ? values : AsInt64(values));
    inputs.push_back(splits ? AsInt64(splits) : splits);
  }
  if (separator) inputs.push_back(RequireStrings(separator, "the separator"));
  const Values parts =
      EmitMany(op, inputs, {separator ? DType::kString : DType::kInt64, DType::kInt64});
  return {parts[0], parts[1]};
}

struct RowSplitsOfSparseOp {
  static constexpr OpTraits kTraits = {.name = "RowSplitsOfSparse", .shape_inputs = 0b10};

  static void Infer(Inference& shapes) {
    const Dim rank = shapes.Expect(0, {Dim(), Dim()}, "the sparse indices")[1];
    shapes.Expect(1, {}, "the number of rows");
    const Dim rows = shapes.contents(1)[0];
    if (rank == 0 || (rows.known() && rows.value() < 0)) {
      Fail<InputError>("a sparse tensor cannot have {} axes and {} rows", rank, rows);
    }
    shapes.Set(0, {rows + 1});
  }
  static void Evaluate(Frame& frame) {
    const TensorView& indices = frame.input(0);
    const auto splits = frame.output().values<int64_t>();
    int64_t started = 0;
    for (int64_t i = 0; i < indices.dim(0); ++i) {
      const int64_t row =
          CheckedIndex(IndexAt(indices, i * indices.dim(1)), std::ssize(splits) - 1);
      if (row + 1 < started) Fail<InputError>("sparse row {} comes after row {}", row, started - 1);
      for (; started <= row; ++started) splits[started] = i;
    }
    std::fill(splits.begin() + started, splits.end(), indices.dim(0));
  }
};

struct FingerprintOp {
  static constexpr OpTraits kTraits = {.name = "Fingerprint"};

  static void Infer(Inference& shapes) {
    const Dims dims = shapes.dims(0);
    shapes.Set(0, {dims[ResolveAxis(0, dims.size())], 8});
  }
  static void Evaluate(Frame& frame) {
    const TensorView& x = frame.input(0);
    auto* const out = reinterpret_cast<uint64_t*>(frame.output().bytes());
    const char* rows = reinterpret_cast<const char*>(x.bytes());
    size_t size = SizeOf(x.dtype());
    if (x.dtype() == DType::kString) {
      auto* hashes = x.rank() == 1 ? out : frame.Scratch<uint64_t>(x.size());
      std::ranges::transform(StringsOf(x), hashes, Fingerprint64);
      if (x.rank() == 1) return;
      rows = reinterpret_cast<const char*>(hashes);
      size = sizeof *hashes;
    }
    size *= SizeBetween(x.shape(), 1, x.rank());
    for (int64_t row = 0; row < x.dim(0); ++row)
      out[row] = Fingerprint64({rows + row * size, size});
  }
};

}  // namespace

Value FingerprintRows(Value x) { return Emit(FingerprintOp{}, {x}, DType::kUInt8); }

Value HashBucketFast(Value x, int64_t buckets) {
  return EmitHashBucket(HashBucketOp::kFast, x, buckets);
}

Value HashBucketStrong(Value x, int64_t buckets, const SipKey& key) {
  return EmitHashBucket(HashBucketOp::kStrong, x, buckets, key);
}

Value HashBucketLegacy(Value x, int64_t buckets) {
  return EmitHashBucket(HashBucketOp::kLegacy, x, buckets);
}

RaggedRows Cross(const std::vector<RaggedRows>& columns, Value separator) {
  return EmitCross(CrossOp{}, columns, separator);
}

RaggedRows HashedCross(const std::vector<RaggedRows>& columns, int64_t buckets, uint64_t key) {
  return EmitCross(HashedCrossOp{{}, buckets, key}, columns);
}

RaggedRows SaltedCross(const std::vector<RaggedRows>& columns, int64_t buckets,
                       const std::optional<SipKey>& key) {
  return EmitCross(HashedCrossOp{{}, buckets, std::nullopt, key}, columns);
}

Value RowSplitsOfSparse(Value indices, Value rows) {
  return Emit(RowSplitsOfSparseOp{}, {AsIndex(indices), AsIndex(rows)}, DType::kInt64);
}

}  // namespace vivace
