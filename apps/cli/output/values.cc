// Outputs as they are, a record for each row.

#include <algorithm>

#include "base/convert.h"
#include "base/fail.h"
#include "output/records.h"
#include "output/writers.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr int64_t kMostShown = 12;  // Of a row's elements, in a table.

// How many elements every row has, if that is known before any call.
std::optional<int64_t> FixedWidth(const TensorSpec& spec) {
  if (!spec.shape || spec.ragged_rank > 0) return std::nullopt;
  const Shape row = Tail(*spec.shape);
  if (std::count(row.begin(), row.end(), kAnySize) > 0) return std::nullopt;
  return ElementCount(row);
}

Field ElementField(std::string name, const Output& output, int64_t index, bool rounded) {
  if (output.values.dtype() == DType::kString) {
    return {std::move(name), std::string(output.values.data<std::string_view>()[index]), true};
  }
  if (!rounded || !IsFloat(output.values.dtype()))
    return {std::move(name), output.ElementJson(index)};
  const std::byte* element = output.values.bytes() + index * SizeOf(output.values.dtype());
  return {std::move(name),
          fmt::format("{:.6g}", ToDoubles({output.values.dtype(), {}, element})[0])};
}

// A long row, for a table: its first few elements and its shape.
std::string Abridged(const Output& output, int64_t row) {
  const Shape shape = Tail(output.values.shape());
  const int64_t width = ElementCount(shape);
  if (!output.splits.empty() || width <= kMostShown) return output.RowJson(row);
  std::string text = "[";
  for (int64_t i = 0; i < 4; ++i)
    text += ElementField("", output, row * width + i, true).value + ", ";
  return fmt::format("{}...] of shape {}", text, shape);
}

class Values final : public Writer {
 public:
  Values(const std::string& format, const std::string& path) : records_(format, path, "rows") {}

  void Add(const Result& result) override {
    const bool is_table = records_.format() == "table";
    if (!result.has_rows()) return AddWhole(result);
    for (int64_t row = 0; row < result.outputs[0].rows(); ++row) {
      std::vector<Field> record;
      if (is_table) record.push_back({"input", result.Caption(row), true});
      for (const Output& output : result.outputs) AddFields(output, row, is_table, record);
      records_.Add(record);
    }
  }
  void Finish() override { records_.Finish(); }

 private:
  void AddFields(const Output& output, int64_t row, bool is_table, std::vector<Field>& record) {
    const std::string& name = output.spec.name;
    const std::optional<int64_t> width = FixedWidth(output.spec);
    if (!width || records_.format() == "jsonl" || (is_table && *width > kMostShown)) {
      record.push_back({name, is_table ? Abridged(output, row) : output.RowJson(row)});
      return;
    }
    for (int64_t i = 0; i < *width; ++i) {
      record.push_back(ElementField(*width == 1 ? name : fmt::format("{}_{}", name, i), output,
                                    row * *width + i, is_table));
    }
  }

  // Outputs of different lengths share no rows, so each of theirs is a record.
  void AddWhole(const Result& result) {
    for (const Output& output : result.outputs) {
      for (int64_t row = 0; row < output.rows(); ++row) {
        records_.Add({{"output", output.spec.name, true},
                      {"row", std::to_string(row + 1)},
                      {"value", records_.format() == "table" ? Abridged(output, row)
                                                             : output.RowJson(row)}});
      }
    }
  }

  Records records_;
};

}  // namespace

std::unique_ptr<Writer> ValueWriter(const std::string& format, const std::string& path) {
  return std::make_unique<Values>(format, path);
}

}  // namespace vivace::cli
