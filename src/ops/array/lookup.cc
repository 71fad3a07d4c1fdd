#include "ops/array/lookup.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/array/gather.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

Tensor IndexedKeys(const Tensor& keys) {
  if (keys.dtype() == DType::kString) return keys;
  if (!IsInteger(keys.dtype())) Fail<UnsupportedError>("a table cannot have {} keys", keys.dtype());
  return Converted(keys, DType::kInt64);
}

// Calls `visit(i, position)` with the table's position of each of `keys`, or KeyIndex::kAbsent.
template <typename F>
void ForEachPosition(const KeyIndex& index, const TensorView& keys, F visit) {
  Visit<std::string_view, int64_t>(keys.dtype(), [&]<typename Key>(Key) {
    const auto all = keys.values<const Key>();
    int32_t positions[KeyIndex::kBatch];
    for (size_t first = 0; first < all.size(); first += KeyIndex::kBatch) {
      const auto batch = all.subspan(first, std::min(KeyIndex::kBatch, all.size() - first));
      index.Find(batch, positions);
      for (size_t i = 0; i < batch.size(); ++i) visit(first + i, positions[i]);
    }
  });
}

bool SameRows(const Tensor& values, int64_t a, int64_t b) {
  const int64_t count = values.size() / values.dim(0);
  if (values.dtype() == DType::kString) {
    const auto* texts = values.data<std::string_view>();
    return std::equal(texts + a * count, texts + (a + 1) * count, texts + b * count);
  }
  const size_t size = count * SizeOf(values.dtype());
  return std::memcmp(values.bytes() + a * size, values.bytes() + b * size, size) == 0;
}

std::string KeyAt(const TensorView& keys, int64_t i) {
  return keys.dtype() == DType::kString ? Quote(StringsOf(keys)[i])
                                        : std::to_string(IndexAt(keys, i));
}

struct LookupOp {
  static constexpr OpTraits kTraits = {.name = "Lookup"};
  std::shared_ptr<const LookupTable> table;

  std::string Attributes() const {
    return fmt::format("{} keys at {}", table->size(), static_cast<const void*>(table.get()));
  }
  void Infer(Inference& shapes) const {
    const Dims value = ToDims(table->values().shape().From(1));
    Dims result = shapes.dims(0);
    result.Append(value);
    shapes.Set(0, result);
    const Dims fallback = shapes.dims(1);
    if (Unify(fallback, value) || (fallback.size() < 2 && !Differ(Product(fallback), 1))) return;
    shapes.Expect(1, result, "the default value");
  }
  static bool KeepsRowsApart(const Node& node) { return CarriesBatch(node, 0); }

  void Evaluate(Frame& frame) const {
    const Tensor& values = table->values();
    const int64_t width = SizeBetween(values.shape(), 1, values.rank());
    const int64_t fallbacks = frame.input(1).size();
    VisitBySize(values.dtype(), [&]<typename T>(T) {
      const auto* rows = reinterpret_cast<const T*>(values.bytes());
      const auto* fallback = reinterpret_cast<const T*>(frame.input(1).bytes());
      auto* out = reinterpret_cast<T*>(frame.output().bytes());
      if (width == 1 && fallbacks == 1) {
        return ForEachPosition(table->index(), frame.input(0), [&](int64_t i, int64_t position) {
          out[i] = position < 0 ? *fallback : rows[position];
        });
      }
      ForEachPosition(table->index(), frame.input(0), [&](int64_t i, int64_t position) {
        for (int64_t k = 0, at = i * width; k < width; ++k, ++at) {
          out[at] = position < 0 ? fallback[at % fallbacks] : rows[position * width + k];
        }
      });
    });
  }
};

}  // namespace

LookupTable::LookupTable(const Tensor& keys, Tensor values)
    : key_dtype_(keys.dtype()), index_(IndexedKeys(keys)), values_(std::move(values)) {
  if (keys.rank() != 1 || values_.rank() == 0 || values_.dim(0) != keys.size()) {
    Fail<InputError>("a table's keys, of shape {}, do not fit its values, of shape {}",
                     keys.shape(), values_.shape());
  }
  if (size() == keys.size()) return;
  ForEachPosition(index_, index_.keys(), [&](int64_t i, int64_t first) {
    if (!SameRows(values_, i, first)) {
      Fail<InputError>("a table has two values for the key {}", KeyAt(index_.keys(), i));
    }
  });
}

Value Lookup(std::shared_ptr<const LookupTable> table, Value keys, Value fallback) {
  const DType dtype = table->values().dtype();
  RequireDType(fallback, dtype, "the default value");
  keys = table->key_dtype() == DType::kString ? RequireStrings(keys, "a key") : AsInt64(keys);
  return Emit(LookupOp{std::move(table)}, {keys, fallback}, dtype);
}

Value LookupSize(const LookupTable& table) { return Int(table.size()); }

Values LookupExport(const LookupTable& table) {
  const Tensor& keys = table.index().keys();
  std::vector<int64_t> distinct;
  ForEachPosition(table.index(), keys, [&](int64_t i, int64_t first) {
    if (i == first) distinct.push_back(i);
  });
  const Value rows = Ints(distinct);
  return {Cast(Gather(Literal(keys), rows), table.key_dtype()),
          Gather(Literal(table.values()), rows)};
}

}  // namespace vivace
