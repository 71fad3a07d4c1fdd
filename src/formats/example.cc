#include "formats/example.h"

#include "base/fail.h"

namespace vivace {
namespace {

enum { kFeatures = 1, kFeatureLists = 2 };
enum { kItems = 1, kKey = 1, kValue = 2 };
enum { kBytesList = 1, kFloatList = 2, kInt64List = 3 };

void ForEachMessage(Proto message, int field, FunctionRef<void(Proto)> visit) {
  message.ForEachText([&](int number, std::string_view bytes) {
    if (number == field) visit(Proto(bytes));
  });
}

// Examples that are joined end to end merge, so the map may come in several parts.
void ForEachNamed(Proto example, int field, NamedVisitor visit) {
  ForEachMessage(example, field, [&](Proto map) {
    ForEachMessage(map, kItems,
                   [&](Proto entry) { visit(entry.Text(kKey), entry.Message(kValue)); });
  });
}

template <typename F>
void ForEachValue(Proto feature, DType dtype, F visit) {
  Proto list;
  DType found = dtype;
  feature.ForEachText([&](int field, std::string_view bytes) {
    if (field > kInt64List) return;
    found = field == kBytesList   ? DType::kString
            : field == kFloatList ? DType::kFloat32
                                  : DType::kInt64;
    list = Proto(bytes);
  });
  if (found != dtype) Fail<InputError>("it holds {}, but the model takes {}", found, dtype);
  if (dtype == DType::kFloat32) return list.ForEachFloat(kItems, visit);
  if (dtype == DType::kInt64) return list.ForEachInt(kItems, visit);
  ForEachMessage(list, kItems, [&](Proto text) { visit(text.bytes()); });
}

}  // namespace

void ForEachFeature(Proto example, NamedVisitor visit) { ForEachNamed(example, kFeatures, visit); }

void ForEachFeatureList(Proto example, NamedVisitor visit) {
  ForEachNamed(example, kFeatureLists, visit);
}

void ForEachStep(Proto feature_list, FunctionRef<void(Proto)> visit) {
  ForEachMessage(feature_list, kItems, visit);
}

int64_t CountValues(Proto feature, DType dtype) {
  int64_t count = 0;
  ForEachValue(feature, dtype, [&](auto /*value*/) { ++count; });
  return count;
}

void ReadValues(Proto feature, const TensorView& out, int64_t first) {
  ForEachValue(feature, out.dtype(), [&]<typename T>(T value) { out.data<T>()[first++] = value; });
}

}  // namespace vivace
