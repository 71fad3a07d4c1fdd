// CSV files, whose columns are matched to inputs by name.

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "formats/csv.h"
#include "input/elements.h"
#include "input/reader.h"
#include "subject.h"
#include "terminal.h"
#include "text/numbers.h"
#include "text/split.h"
#include "wording.h"

namespace vivace::cli {
namespace {

using Cells = std::vector<std::string>;
using Columns = std::vector<size_t>;

bool IsList(std::string_view cell) { return StripWhitespace(cell).starts_with('['); }

bool IsData(std::string cell) {
  std::replace(cell.begin(), cell.end(), ',', '.');
  const std::string word = Lowercase(StripWhitespace(cell));
  return ParseNumber<double>(cell) || IsList(cell) || word == "true" || word == "false";
}

// Whether the cells are 0, 1, 2 and so on, which is also how pandas names unnamed columns.
bool CountsUp(std::span<const std::string> cells) {
  if (cells[0].empty()) cells = cells.subspan(1);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return cells.size() > 1;
}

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
  explicit CsvRows(const InputFile& file) : file_(file), csv_(file.path, file.options.skip_lines) {
    pending_ = csv_.Next(cells_);
    if (!pending_) return;
    width_ = cells_.size();
    if (file.options.header ? *file.options.header : LooksLikeHeader()) {
      for (const std::string& cell : cells_) header_.emplace_back(StripWhitespace(cell));
      pending_ = false;
    }
    for (size_t i = 0; i < file.specs.size(); ++i) columns_.push_back(ColumnsOf(i));
  }

  bool Next(std::span<Tensor> examples) override {
    if (!std::exchange(pending_, false) && !csv_.Next(cells_)) return false;
    while (cells_.size() > width_ && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() + 1 == width_ && !header_.empty() && header_.back().empty()) {
      cells_.emplace_back();
    }
    if (cells_.size() != width_) {
      Fail<InputError>(
          "{} has {}, but the first line has {}. If that is a title, pass --skip-lines.", place(),
          Count(std::ssize(cells_), "column"), width_);
    }
    for (size_t i = 0; i < examples.size(); ++i) examples[i] = Example(file_.specs[i], columns_[i]);
    return true;
  }
  std::string place() const override { return fmt::format("line {}", csv_.line_number()); }
  double progress() const override { return csv_.progress(); }

 private:
  bool LooksLikeHeader() const {
    if (!file_.options.columns.empty() || file_.specs.size() > 1) return true;
    const TensorSpec& spec = file_.specs[0];
    if (spec.dtype == DType::kString || file_.encoder.TakesText(spec)) {
      if (Find(cells_, spec.name)) return true;
    } else if (!CountsUp(cells_)) {
      return std::none_of(cells_.begin(), cells_.end(), IsData) || Find(cells_, spec.name);
    }
    Fail<InputError>("{} could be a header or a row. Pass --header or --no-header, or --columns.",
                     place());
  }

  // An exact match comes before one in another case.
  std::optional<size_t> Find(const Cells& names, const std::string& name) const {
    for (const bool exact : {true, false}) {
      const auto matches = [&](const std::string& cell) {
        return exact ? cell == name : Lowercase(StripWhitespace(cell)) == Lowercase(name);
      };
      const auto found = std::find_if(names.begin(), names.end(), matches);
      if (found == names.end()) continue;
      if (std::any_of(found + 1, names.end(), matches)) {
        Fail<InputError>("{} has two columns named {}", place(), Quote(name));
      }
      return found - names.begin();
    }
    return std::nullopt;
  }

  size_t Named(const std::string& name) const {
    if (const auto found = Find(header_, name)) return *found;
    Fail<InputError>(
        "{} has no column {}, only {}. Name the inputs' columns with --columns, or pass "
        "--skip-lines if the header is further down.",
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
    if (const auto found = Find(header_, name)) return {*found};
    while (const auto found = Find(header_, fmt::format("{}_{}", name, columns.size()))) {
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
      return header_.empty() ? i + 1 == width_ && cells_[i].empty() : header_[i].empty();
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

  Tensor Example(const TensorSpec& spec, const Columns& columns) const {
    size_t current = 0;
    try {
      if (columns.size() == 1) {
        const std::string& cell = cells_[current = columns[0]];
        if (file_.encoder.TakesText(spec)) return file_.encoder.Encode(spec, cell);
        if (IsList(cell)) return TensorOfJson(Json::Parse(cell), spec.dtype);
      }
      Elements elements(spec.dtype);
      for (const size_t column : columns) {
        elements.AddText(cells_[current = column], file_.options.decimal_comma);
      }
      return elements.Finish({std::ssize(columns)});
    } catch (const Error&) {
      RethrowWithContext(fmt::format("{}, column {}{}", place(), current + 1,
                                     header_.empty() ? "" : " (" + Quote(header_[current]) + ")"));
    }
  }

  InputFile file_;
  CsvReader csv_;
  Cells header_;
  Cells cells_;
  size_t width_ = 0;
  bool pending_ = false;          // Whether `cells_` is a row that has not been given out.
  std::vector<Columns> columns_;  // For each input.
};

}  // namespace

std::unique_ptr<Reader> OpenCsv(const InputFile& file) { return std::make_unique<CsvRows>(file); }

}  // namespace vivace::cli
