#include "import/tensorflow/ops/families.h"
#include "import/tensorflow/vocabulary.h"
#include "ops/array/scatter.h"
#include "ops/array/sort.h"
#include "ops/control/effects.h"
#include "ops/control/mutable_table.h"

namespace vivace::tensorflow {
namespace {

Results Declare(const Call& op) {
  Resource& resource = ResourceOf(op);
  auto& table = resource.As<TableResource>();
  if (!table.fill) {
    table.value_shape = op.DeclaredShape("value_shape").value_or(Shape());
    Shape no_values = table.value_shape;
    no_values.Insert(0, 0);
    table.key_dtype = op.Type("key_dtype");
    table.value_dtype = op.Type("value_dtype");
    for (int i = 0; i < op.count(); ++i) {
      table.filler_keys.push_back(op.Known(i));
      if (table.filler_keys.back().rank() > 0) Fail<UnsupportedError>("its keys are not scalars");
    }
    if (op.node().op.starts_with("Mutable")) {
      table.fill = [&table, no_values] {
        return LookupTable(Tensor::Zeros(table.key_dtype, {0}),
                           Tensor::Zeros(table.value_dtype, no_values));
      };
    }
  }
  return {&resource};
}

TableResource& TableToFill(const Call& op) {
  if (!op.context().initializing()) Fail<UnsupportedError>("it fills a table in each call");
  auto& table = op.resource(0).As<TableResource>();
  table.contents = nullptr;
  return table;
}

// A dense table is saved as all of its buckets, each with a row for its key and one for its value.
LookupTable FromBuckets(const TableResource& table, const Tensor& keys, const Tensor& values) {
  Graph scratch;
  const Builder builder(scratch);
  const Value all = Flat(Literal(keys));
  Value is_used = Fill(ShapeOf(all), 1, DType::kBool);
  for (const Tensor& filler : table.filler_keys)
    is_used = And(is_used, NotEqual(all, Literal(filler)));
  const Value used = Where(is_used);
  const Value rows =
      Reshape(Literal(values),
              {SizeOf(all, 0), Ints({table.value_shape.begin(), table.value_shape.end()})});
  return {KnownTensor(GatherNd(all, used), "its keys"),
          KnownTensor(GatherNd(rows, used), "its values")};
}

Results FillFromTensors(const Call& op) {
  TableResource& table = TableToFill(op);
  // What is in the checkpoint stays there until the table is needed.
  const auto deferred = [&](int i) -> std::function<Tensor()> {
    const auto* stored = std::get_if<Stored>(&op.item(i));
    if (stored == nullptr) return [known = op.Known(i)] { return known; };
    return [&store = op.context().store(), key = stored->key] { return store.ReadTensor(key); };
  };
  table.fill = [&table, keys = deferred(1), values = deferred(2)] {
    return table.filler_keys.empty() ? LookupTable(keys(), values())
                                     : FromBuckets(table, keys(), values());
  };
  return {};
}

Results FillFromFile(const Call& op) {
  TableResource& table = TableToFill(op);
  const std::vector<std::string> paths = op.KnownTexts(1);
  const std::string delimiter = op.Text("delimiter", "\t");
  if (paths.size() != 1 || delimiter.size() != 1)
    Fail<InputError>("it needs one file and one delimiter");
  const VocabularyFormat format = {delimiter[0], op.Int("vocab_size", -1), op.Int("offset", 0)};
  table.fill = [&table, &store = op.context().store(), path = paths[0], format,
                keys = op.Int("key_index"), values = op.Int("value_index")] {
    const std::string_view text = store.ReadAsset(path);
    try {
      return LookupTable(ReadVocabulary(text, format, keys, table.key_dtype),
                         ReadVocabulary(text, format, values, table.value_dtype));
    } catch (const Error&) {
      RethrowWithContext(Quote(path));
    }
  };
  return {};
}

const std::shared_ptr<const LookupTable>& Contents(Resource& resource) {
  if (resource.refusal) throw resource.refusal;
  auto& table = resource.As<TableResource>();
  if (!table.fill)
    Fail<UnsupportedError>("nothing in the file fills table {}", Quote(resource.name));
  if (!table.contents) table.contents = std::make_shared<LookupTable>(table.fill());
  return table.contents;
}

int StateOf(const Call& op) { return op.resource(0).As<TableResource>().state; }

MutableTable ToChange(const Call& op) {
  Resource& resource = op.resource(0);
  const std::shared_ptr<const LookupTable>& initial = Contents(resource);
  int& state = resource.As<TableResource>().state;
  if (state < 0) state = op.context().AddVariable({resource.name, *LookupSize(*initial).literal()});
  return {initial, state};
}

// In an init op, it adds to what the table starts with.
Results Insert(const Call& op) {
  if (!op.context().initializing()) {
    InsertKeys(ToChange(op), op[1], op[2]);
    return {};
  }
  const Values old = LookupExport(*Contents(op.resource(0)));
  const Value keys = Concat({old[0], Flat(op[1])}, 0);
  const Value added = Reshape(op[2], {SizeOf(Flat(op[1]), 0), Slice(ShapeOf(old[1]), 0, 1)});
  const Distinct distinct = Unique(keys);
  const Value last = SegmentReduce(ReduceFn::kMax, Iota(SizeOf(keys, 0)), distinct.indices,
                                   SizeOf(distinct.values, 0));
  const Value values = Gather(Concat({old[1], added}, 0), last);
  TableToFill(op).fill = [keys = KnownTensor(distinct.values, "its keys"),
                          values = KnownTensor(values, "its values")] {
    return LookupTable(keys, values);
  };
  return {};
}

Results Import(const Call& op) {
  if (op.context().initializing()) return FillFromTensors(op);
  if (!op.resource(0).As<TableResource>().filler_keys.empty())
    Fail<UnsupportedError>("it sets a dense table's buckets");
  const MutableTable table = ToChange(op);
  RemoveKeys(table, LookupExport(table)[0]);
  InsertKeys(table, op[1], op[2]);
  return {};
}

Results Remove(const Call& op) {
  if (op.context().initializing()) Fail<UnsupportedError>("it removes keys in an init op");
  RemoveKeys(ToChange(op), op[1]);
  return {};
}

Results Find(const Call& op) {
  if (StateOf(op) < 0) return Lookup(Contents(op.resource(0)), op[1], op[2]);
  return Lookup(ToChange(op), op[1], op[2]);
}

Results Size(const Call& op) {
  const int state = StateOf(op);
  if (state < 0) return LookupSize(*Contents(op.resource(0)));
  return ReadVariable(state, op.context().variables()[state]);
}

Results Export(const Call& op) {
  if (!op.resource(0).As<TableResource>().filler_keys.empty())
    Fail<UnsupportedError>("it gives a dense table's buckets");
  return StateOf(op) < 0 ? LookupExport(*Contents(op.resource(0))) : LookupExport(ToChange(op));
}

constexpr OpDef kOps[] = {
    {"HashTable HashTableV2 MutableHashTable MutableHashTableV2 MutableHashTableOfTensors "
     "MutableHashTableOfTensorsV2 MutableDenseHashTableV2",
     Declare},
    {"InitializeTable InitializeTableV2", FillFromTensors, {}, OpDef::kEffect},
    {"LookupTableImport LookupTableImportV2", Import, {}, OpDef::kEffect},
    {"LookupTableInsert LookupTableInsertV2", Insert, {}, OpDef::kEffect},
    {"LookupTableRemoveV2", Remove, {}, OpDef::kEffect},
    {"InitializeTableFromTextFile InitializeTableFromTextFileV2", FillFromFile, {}, OpDef::kEffect},
    {"LookupTableFind LookupTableFindV2", Find},
    {"LookupTableSize LookupTableSizeV2", Size},
    {"LookupTableExport LookupTableExportV2", Export, "keys values"},
};

}  // namespace

const std::shared_ptr<const LookupTable>& FixedTable(Resource& resource) {
  if (resource.As<TableResource>().state >= 0)
    Fail<UnsupportedError>("calls change table {}", Quote(resource.name));
  return Contents(resource);
}

OpTable TableOps() { return kOps; }

}  // namespace vivace::tensorflow
