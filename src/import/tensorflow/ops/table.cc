#include "import/tensorflow/ops/families.h"
#include "import/tensorflow/vocabulary.h"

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
  if (!op.context().initializing()) Fail<UnsupportedError>("it changes a table in each call");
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

const std::shared_ptr<const LookupTable>& Contents(const Call& op) {
  Resource& resource = op.resource(0);
  if (resource.refusal) throw resource.refusal;
  auto& table = resource.As<TableResource>();
  if (!table.fill)
    Fail<UnsupportedError>("nothing in the file fills table {}", Quote(resource.name));
  if (!table.contents) table.contents = std::make_shared<LookupTable>(table.fill());
  return table.contents;
}

Results Export(const Call& op) {
  if (!op.resource(0).As<TableResource>().filler_keys.empty())
    Fail<UnsupportedError>("it gives a dense table's buckets");
  return LookupExport(*Contents(op));
}

constexpr OpDef kOps[] = {
    {"HashTable HashTableV2 MutableHashTable MutableHashTableV2 MutableHashTableOfTensors "
     "MutableHashTableOfTensorsV2 MutableDenseHashTableV2",
     Declare},
    {"InitializeTable InitializeTableV2 LookupTableImport LookupTableImportV2",
     FillFromTensors,
     {},
     OpDef::kEffect},
    {"InitializeTableFromTextFile InitializeTableFromTextFileV2", FillFromFile, {}, OpDef::kEffect},
    {"LookupTableFind LookupTableFindV2",
     [](const Call& op) -> Results { return Lookup(Contents(op), op[1], op[2]); }},
    {"LookupTableSize LookupTableSizeV2",
     [](const Call& op) -> Results { return LookupSize(*Contents(op)); }},
    {"LookupTableExport LookupTableExportV2", Export, "keys values"},
};

}  // namespace

OpTable TableOps() { return kOps; }

}  // namespace vivace::tensorflow
