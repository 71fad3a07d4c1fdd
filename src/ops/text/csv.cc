#include "ops/text/csv.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "ops/text/common.h"

namespace vivace {
namespace {

// The fields of one record. As in TensorFlow, line breaks before a field are passed over.
class Fields {
 public:
  Fields(std::string_view record, const CsvOptions& options, TextPool& pool)
      : record_(record),
        rest_(record),
        options_(options),
        writer_(pool),
        ends_with_empty_(record.ends_with(options.delimiter)) {}

  std::optional<std::string_view> Next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of("\r\n"), rest_.size()));
    if (rest_.empty()) {
      return std::exchange(ends_with_empty_, false) ? std::optional(rest_) : std::nullopt;
    }
    const std::string_view field = options_.quotes && rest_[0] == '"' ? Quoted() : Plain();
    if (!rest_.empty() && Take(1)[0] != options_.delimiter) Refuse("text after a closing quote");
    return field;
  }

 private:
  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view Plain() {
    const std::string_view field = Take(rest_.find(options_.delimiter));
    if (field.find_first_of(options_.quotes ? "\r\n\"" : "\r\n") != field.npos) {
      Refuse("a quote or a line break in a field that is not quoted");
    }
    return field;
  }

  std::string_view Quoted() {
    for (Take(1);; writer_.Append(Take(1))) {
      writer_.Append(Take(rest_.find('"')));
      if (Take(1).empty()) Refuse("a quote that is never closed");
      if (!rest_.starts_with('"')) return writer_.Finish();
    }
  }

  [[noreturn]] void Refuse(std::string_view fault) const {
    Fail<InputError>("the record {} has {}", Quote(record_), fault);
  }

  std::string_view record_;
  std::string_view rest_;
  const CsvOptions& options_;
  TextWriter writer_;
  bool ends_with_empty_;
};

struct SplitCsvOp : CsvOptions {
  static constexpr OpTraits kTraits = {.name = "SplitCsv"};

  std::string Attributes() const {
    return fmt::format("{}, quotes={}, count={}, columns={}", delimiter, quotes, count,
                       fmt::join(columns, " "));
  }

  static bool KeepsRowsApart(const Node& /*node*/) { return true; }

  void Infer(Inference& shapes) const {
    Dims dims = shapes.dims(0);
    dims.push_back(count);
    shapes.Set(0, dims);
  }

  void Evaluate(Frame& frame) const {
    auto* out = frame.out<std::string_view>();
    for (const std::string_view record : StringsOf(frame.input(0))) {
      Fields fields(record, *this, frame.text());
      for (int64_t place = 0, found = 0; found < count; ++place) {
        const std::optional<std::string_view> field = fields.Next();
        if (!field) Fail<InputError>("the record {} has only {} fields", Quote(record), place);
        if (columns.empty() || columns[found] == place) out[found++] = *field;
      }
      if (columns.empty() && fields.Next()) {
        Fail<InputError>("the record {} has more than {} fields", Quote(record), count);
      }
      out += count;
    }
  }
};

}  // namespace

Value SplitCsv(Value records, CsvOptions options) {
  if (!options.columns.empty()) options.count = std::ssize(options.columns);
  return Emit(SplitCsvOp{std::move(options)}, {RequireStrings(records)}, DType::kString);
}

}  // namespace vivace
