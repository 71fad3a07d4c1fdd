#include "ops/control/mutable_table.h"

#include <cstring>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

// Keys are strings or int64.
std::string KeyBytes(const TensorView& keys, int64_t i) {
  if (keys.dtype() == DType::kString) return std::string(StringsOf(keys)[i]);
  return {reinterpret_cast<const char*>(keys.data<int64_t>() + i), sizeof(int64_t)};
}

struct TableOp {
  MutableTable table;

  std::string Attributes() const { return std::to_string(table.variable); }
  Shape RowShape() const { return table.initial->values().shape().From(1); }
  Dims RowsFor(Dims keys) const {
    keys.Append(ToDims(RowShape()));
    return keys;
  }

  TensorView Row(const TensorView& rows, int64_t i) const {
    const Shape shape = RowShape();
    const size_t size = SizeBetween(shape, 0, shape.size()) * SizeOf(rows.dtype());
    return {rows.dtype(), shape, rows.bytes() + i * size};
  }

  int32_t InitialPlace(const TensorView& keys, int64_t i) const {
    int32_t place = KeyIndex::kAbsent;
    Visit<std::string_view, int64_t>(keys.dtype(), [&]<typename Key>(Key) {
      table.initial->index().Find(keys.values<const Key>().subspan(i, 1), &place);
    });
    return place;
  }

  bool Has(const TableChanges& changes, const TensorView& keys, int64_t i) const {
    const auto found = changes.rows().find(KeyBytes(keys, i));
    return found != changes.rows().end() ? found->second.has_value() : InitialPlace(keys, i) >= 0;
  }

  // The bytes of strings too, since a later change in this call may free them.
  static void Copy(Frame& frame, const TensorView& from, const TensorView& to) {
    Convert(from, to);
    if (to.dtype() != DType::kString) return;
    for (std::string_view& text : to.values<std::string_view>()) text = frame.text().Copy(text);
  }
};

// Inputs: the keys, and what the table gave for them at load with, and without, those keys.
struct FindOp : TableOp {
  static constexpr OpTraits kTraits = {.name = "LookupChanged", .has_effects = true};

  void Infer(Inference& shapes) const {
    const Dims dims = shapes.Expect(1, RowsFor(shapes.dims(0)), "the values");
    shapes.Set(0, shapes.Expect(2, dims, "the default values"));
  }
  void Evaluate(Frame& frame) const {
    const TableChanges::Rows& rows = frame.state().Changes(table.variable).rows();
    Convert(frame.input(1), frame.output());
    for (int64_t i = 0; i < frame.input(0).size() && !rows.empty(); ++i) {
      const auto found = rows.find(KeyBytes(frame.input(0), i));
      if (found == rows.end()) continue;
      Copy(frame, found->second ? TensorView(*found->second) : Row(frame.input(2), i),
           Row(frame.output(), i));
    }
  }
};

// Inputs: the keys, and their values unless they are to be removed.
struct ChangeOp : TableOp {
  static constexpr OpTraits kTraits = {.name = "ChangeTable", .has_effects = true};

  void Infer(Inference& shapes) const {
    if (shapes.input_count() > 1) shapes.Expect(1, RowsFor(shapes.dims(0)), "the values");
  }
  void Evaluate(Frame& frame) const {
    TableChanges& changes = frame.state().Changes(table.variable);
    const TensorView& keys = frame.input(0);
    int64_t count = *frame.state().Read(table.variable).data<int64_t>();
    for (int64_t i = 0; i < keys.size(); ++i) {
      if (Has(changes, keys, i)) --count;
      if (frame.has_input(1)) {
        changes.Set(KeyBytes(keys, i), Tensor::CopyOf(Row(frame.input(1), i)));
        ++count;
      } else if (InitialPlace(keys, i) >= 0) {
        changes.Set(KeyBytes(keys, i), std::nullopt);
      } else {
        changes.Forget(KeyBytes(keys, i));
      }
    }
    frame.state().Write(table.variable, {DType::kInt64, {}, &count});
  }
};

struct ExportOp : TableOp {
  static constexpr OpTraits kTraits = {
      .name = "ExportTable", .sized_by_data = true, .has_effects = true};

  void Infer(Inference& shapes) const {
    shapes.Set(0, {Dim()});
    shapes.Set(1, RowsFor({Dim()}));
  }
  void Evaluate(Frame& frame) const {
    const TableChanges::Rows& changed = frame.state().Changes(table.variable).rows();
    Shape shape = RowShape();
    shape.Insert(0, *frame.state().Read(table.variable).data<int64_t>());
    const TensorView& keys = frame.Allocate(0, {shape[0]});
    const TensorView& values = frame.Allocate(1, shape);
    int64_t count = 0;
    const auto add = [&](const std::string& key, const TensorView& row) {
      if (keys.dtype() == DType::kString) {
        keys.data<std::string_view>()[count] = frame.text().Copy(key);
      } else {
        std::memcpy(keys.data<int64_t>() + count, key.data(), sizeof(int64_t));
      }
      Copy(frame, row, Row(values, count++));
    };
    const Tensor& initial = table.initial->index().keys();
    for (int64_t i = 0; i < initial.size(); ++i) {
      const std::string key = KeyBytes(initial, i);
      if (InitialPlace(initial, i) == i && !changed.contains(key))
        add(key, Row(table.initial->values(), i));
    }
    for (const auto& [key, row] : changed) {
      if (row) add(key, *row);
    }
  }
};

Value KeysFor(const MutableTable& table, Value keys) {
  return table.initial->key_dtype() == DType::kString ? RequireStrings(keys, "a key")
                                                      : AsInt64(keys);
}

}  // namespace

Value Lookup(const MutableTable& table, Value keys, Value fallback) {
  const Value at_load = Lookup(table.initial, keys, fallback);
  return Emit(FindOp{{table}},
              {KeysFor(table, keys), at_load, BroadcastTo(fallback, ShapeOf(at_load))},
              at_load.dtype());
}

bool UsesMutableTable(const Node& node) {
  return node.As<FindOp>() != nullptr || node.As<ChangeOp>() != nullptr ||
         node.As<ExportOp>() != nullptr;
}

void InsertKeys(const MutableTable& table, Value keys, Value values) {
  RequireDType(values, table.initial->values().dtype(), "a value");
  EmitMany(ChangeOp{{table}}, {KeysFor(table, keys), values}, {});
}

void RemoveKeys(const MutableTable& table, Value keys) {
  EmitMany(ChangeOp{{table}}, {KeysFor(table, keys)}, {});
}

Values LookupExport(const MutableTable& table) {
  const LookupTable& initial = *table.initial;
  const Values parts =
      EmitMany(ExportOp{{table}}, {}, {initial.index().keys().dtype(), initial.values().dtype()});
  return {Cast(parts[0], initial.key_dtype()), parts[1]};
}

}  // namespace vivace
