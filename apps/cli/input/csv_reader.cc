// CSV files, whose columns are matched to inputs by name.

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "input/csv_layout.h"
#include "input/elements.h"
#include "input/reader.h"
#include "subject.h"
#include "terminal.h"
#include "text/numbers.h"
#include "text/split.h"
#include "wording.h"

namespace vivace::cli {
namespace {

using Columns = std::vector<size_t>;

// Whether the names are like f2, f0, f1.
bool AreNumberedOutOfOrder(const Cells& names) {
  const auto stem = [](std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  };
  std::vector<int64_t> numbers;
  for (const std::string& name : names) {
    const auto number = ParseNumber<int64_t>(name.substr(stem(name).size()));
    if (!number || stem(name) != stem(names[0])) return false;
    numbers.push_back(*number);
  }
  return !std::ranges::is_sorted(numbers);
}

class CsvRows final : public Reader {
 public:
  explicit CsvRows(const InputFile& file)
      : file_(file),
        csv_(file.path, file.options.skip_lines),
        style_(file.options.decimal_comma),
        takes_text_(TakesAnyText(file)) {
    const CsvLayout layout = FindLayout(csv_, file);
    const std::vector<CsvRecord> top = csv_.Preview(layout.delimiter);
    csv_.Start(layout.delimiter, layout.line);
    do {
      pending_ = csv_.Next(record_);
    } while (pending_ && record_.blank);
    if (!pending_) return;
    line_ = record_.line;
    width_ = record_.cells.size();
    if (layout.has_header) {
      header_ = NamesIn(record_);
      pending_ = false;
    }
    for (size_t i = 0; i < file.specs.size(); ++i) columns_.push_back(ColumnsOf(i));
    for (const CsvRecord& record : top) {
      if (record.line < line_ + (layout.has_header ? 1 : 0)) continue;
      ForEachCell(record, [&](const std::string& cell, bool is_text) {
        if (!is_text) style_.Observe(cell);
      });
    }
  }

  bool Next(std::span<Tensor> examples) override {
    if (!pending_ && !FindRow()) return false;
    started_ = true;
    // In a column of texts a blank line is an empty one, if more follow.
    line_ = record_.line - blanks_;
    pending_ = line_ < record_.line;
    blanks_ = pending_ ? blanks_ - 1 : 0;
    gaps_.Row(file_.path, line_);
    if (pending_) {
      for (size_t i = 0; i < examples.size(); ++i) examples[i] = Example(i, {""});
      return true;
    }

    Cells& cells = record_.cells;
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    if (cells.size() + 1 == width_ && !header_.empty() && header_.back().empty()) {
      cells.emplace_back();
    }
    if (cells.size() != width_) {
      Fail<InputError>(
          "{} has {}, but the first line has {}. If that is a title, pass --skip-lines.", place(),
          Count(std::ssize(cells), "column"), width_);
    }
    for (size_t i = 0; i < examples.size(); ++i) examples[i] = Example(i, cells);
    return true;
  }
  std::string place() const override { return fmt::format("line {}", line_); }
  double progress() const override { return csv_.progress(); }

 private:
  bool FindRow() {
    while (csv_.Next(record_)) {
      if (record_.blank && takes_text_ && width_ == 1) {
        ++blanks_;
      } else if (record_.blank || (!takes_text_ && IsComment(record_, width_))) {
        gaps_.Skip(record_.line);
      } else if (!std::exchange(started_, true) && IsSecondHeader()) {
        Warn(fmt::format("{}: line {} is taken for a second row of the header", file_.path,
                         record_.line));
      } else {
        return true;
      }
    }
    return false;
  }

  // The cells that some input takes.
  void ForEachCell(const CsvRecord& record, FunctionRef<void(const std::string&, bool)> use) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const bool is_text = IsText(file_, file_.specs[i]);
      for (const size_t column : columns_[i]) {
        if (column < record.cells.size()) use(record.cells[column], is_text);
      }
    }
  }

  // Such as a row of units. One word alone is more likely a bad value.
  bool IsSecondHeader() const {
    Cells words;
    bool has_text = false;
    ForEachCell(record_, [&](const std::string& cell, bool is_text) {
      if (!is_text) words.push_back(cell);
      has_text |= is_text && !cell.empty();
    });
    return !has_text && words.size() > 1 && AreHeadings(words);
  }

  std::optional<size_t> Find(const std::string& name) const {
    const std::vector<size_t> found = ColumnsNamed(header_, name);
    if (found.size() > 1) Fail<InputError>("{} has two columns named {}", place(), Quote(name));
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  size_t Named(const std::string& name) const {
    if (const auto found = Find(name)) return *found;
    Fail<InputError>("{} has no column {}, only {}. Name the inputs' columns with --columns.",
                     place(), Quote(name), Quote(Join(header_)));
  }

  Columns ColumnsOf(size_t input) const {
    const bool follows = file_.options.columns.empty() && !header_.empty();
    const Cells& chosen = follows ? file_.features : file_.options.columns;
    const bool alone = file_.specs.size() == 1;
    Columns columns;
    if (!chosen.empty()) {
      if (!alone && chosen.size() != file_.specs.size()) {
        throw UsageError("--columns needs a name for each of " + NamesOf(file_.specs));
      }
      for (const std::string& name : alone ? chosen : Cells{chosen[input]}) {
        columns.push_back(Named(name));
      }
      return columns;
    }
    if (header_.empty() && !alone && width_ == file_.specs.size()) return {input};

    const std::string& name = file_.specs[input].name;
    if (const auto found = Find(name)) return {*found};
    while (const auto found = Find(fmt::format("{}_{}", name, columns.size()))) {
      columns.push_back(*found);
    }
    if (!columns.empty()) return columns;
    return alone ? AllColumns() : Columns{Named(name)};
  }

  // But for those without a name: an index from pandas or R, or what follows a last delimiter.
  Columns AllColumns() const {
    Columns columns(width_);
    std::iota(columns.begin(), columns.end(), 0);
    std::erase_if(columns, [&](size_t i) {
      return header_.empty() ? i + 1 == width_ && record_.cells[i].empty() : header_[i].empty();
    });
    try {
      if (columns.size() > 1) {
        FitExample(file_.specs[0], Tensor::Zeros(DType::kFloat32, {std::ssize(columns)}));
      }
    } catch (const InputError& error) {
      Fail<InputError>("{}: {}. Choose its columns with --columns.", place(), error.what());
    }
    if (!header_.empty() && columns.size() > 1) TakeOrderOf(columns);
    return columns;
  }

  // The model names no features, so nothing can show that the file's order is the one it learnt.
  void TakeOrderOf(const Columns& columns) const {
    Cells& names = file_.features;
    for (const size_t column : columns) names.push_back(header_[column]);
    if (AreNumberedOutOfOrder(names)) {
      Fail<InputError>(
          "{}: the columns {} are numbered out of order. Pass --columns, in the order that the "
          "model was trained on.",
          place(), Quote(Join(names)));
    }
    Warn(fmt::format(
        "{}: the model names no columns, so it gets {} in this order. Pass --columns to choose.",
        file_.path, Quote(Join(names))));
  }

  Tensor Example(size_t input, const Cells& cells) {
    const TensorSpec& spec = file_.specs[input];
    const Columns& columns = columns_[input];
    size_t current = 0;
    try {
      if (columns.size() == 1) {
        const std::string& cell = cells[current = columns[0]];
        if (file_.encoder.TakesText(spec)) return file_.encoder.Encode(spec, cell);
        if (IsList(cell)) return TensorOfJson(Json::Parse(cell), spec.dtype);
      }
      Elements elements(spec.dtype);
      for (const size_t column : columns) {
        elements.AddText(cells[current = column], style_);
      }
      return elements.Finish({std::ssize(columns)});
    } catch (const Error&) {
      RethrowWithContext(fmt::format("{}, column {}{}", place(), current + 1,
                                     header_.empty() ? "" : " (" + Quote(header_[current]) + ")"));
    }
  }

  InputFile file_;
  CsvReader csv_;
  NumberStyle style_;
  bool takes_text_;
  GapWarning gaps_;
  Cells header_;
  size_t width_ = 0;
  CsvRecord record_;
  int64_t line_ = 0;      // Of the last row given out.
  int64_t blanks_ = 0;    // Empty texts that are still to come before `record_`.
  bool pending_ = false;  // Whether `record_` is a row that has not been given out.
  bool started_ = false;
  std::vector<Columns> columns_;  // For each input.
};

}  // namespace

std::unique_ptr<Reader> OpenCsv(const InputFile& file) { return std::make_unique<CsvRows>(file); }

}  // namespace vivace::cli
