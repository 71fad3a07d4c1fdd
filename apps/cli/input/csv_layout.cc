#include "input/csv_layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "input/number_style.h"
#include "text/split.h"
#include "wording.h"

namespace vivace::cli {
namespace {

using Records = std::vector<CsvRecord>;

bool IsData(const std::string& cell) {
  const std::string word = Lowercase(StripWhitespace(cell));
  return LooksLikeNumber(cell) || IsList(cell) || word == "true" || word == "false";
}

bool HasData(const CsvRecord& record) { return std::ranges::any_of(record.cells, IsData); }

// Whether the cells are 0, 1, 2 and so on, which is also how pandas names unnamed columns.
bool CountsUp(std::span<const std::string> cells) {
  if (cells[0].empty()) cells = cells.subspan(1);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return cells.size() > 1;
}

// The top of a file under one delimiter.
struct Sample {
  char delimiter;
  Records records;
  size_t width = 1;  // The most usual number of cells, if any record has several.
  int votes = 0;     // How many records have it.
};

Sample SampleOf(CsvReader& csv, char delimiter) {
  Sample sample = {delimiter, csv.Preview(delimiter)};
  std::map<size_t, int> counts;
  for (const CsvRecord& record : sample.records) {
    if (!record.cells[0].starts_with("# ")) ++counts[record.cells.size()];
  }
  for (const auto& [width, votes] : counts) {
    if (width == 1 || votes < sample.votes) continue;
    sample.width = width;
    sample.votes = votes;
  }
  return sample;
}

bool NamesEveryInput(const CsvRecord& record, const InputFile& file) {
  const Cells names = NamesIn(record);
  const auto has = [&](const std::string& name) { return !ColumnsNamed(names, name).empty(); };
  const Cells& chosen = file.options.columns.empty() ? file.features : file.options.columns;
  if (!chosen.empty()) return std::ranges::all_of(chosen, has);
  return std::ranges::all_of(
      file.specs, [&](const TensorSpec& spec) { return has(spec.name) || has(spec.name + "_0"); });
}

// The first record that names the inputs, unless a row of numbers is above it.
std::optional<CsvLayout> ByNames(const Sample& sample, const InputFile& file) {
  for (const CsvRecord& record : sample.records) {
    if (NamesEveryInput(record, file)) {
      if (record.cells.size() > 1) return CsvLayout{sample.delimiter, record.line, true};
      return CsvLayout{TakesAnyText(file) ? ',' : CsvReader::kNoDelimiter, record.line, true};
    }
    if (std::ranges::all_of(record.cells, IsData)) break;
  }
  return std::nullopt;
}

// Whether the record has a name of its own for each column, but for an index and a last delimiter.
bool CouldBeHeader(const CsvRecord& record, size_t width) {
  if (IsComment(record, width)) return false;
  Cells names = NamesIn(record);
  if (names.size() + 1 < width || names.size() > width + 1) return false;
  if (names.size() > 2 && names.back().empty()) names.pop_back();
  if (names.size() > 1 && names[0].empty()) names.erase(names.begin());
  const std::set<std::string> distinct(names.begin(), names.end());
  return distinct.size() == names.size() && !distinct.contains("") && names.size() + 2 >= width &&
         (names.size() > 1 || width == 1 || record.cells[0].empty());
}

// Where the last run of lines that could be headers starts, above the first row of numbers.
const CsvRecord* HeaderAboveNumbers(const Sample& sample) {
  const CsvRecord* header = nullptr;
  int64_t last = -1;
  for (const CsvRecord& record : sample.records) {
    const bool full = record.cells.size() == sample.width && !IsComment(record, sample.width);
    if (HasData(record) && (full || std::ranges::all_of(record.cells, IsData))) break;
    if (HasData(record) || !CouldBeHeader(record, sample.width)) continue;
    // A title with a comma in it is no match for a line with a name for every column.
    const bool better =
        header == nullptr || (full && header->cells.size() != sample.width) ||
        (AreHeadings(record.cells) &&
         (record.line > last + 1 || header->cells.back().empty() > record.cells.back().empty()));
    if (better) header = &record;
    last = record.line;
  }
  return header;
}

}  // namespace

CsvLayout FindLayout(CsvReader& csv, const InputFile& file) {
  const std::optional<bool> header = file.options.header;
  const std::optional<char> declared = csv.declared_delimiter();
  std::optional<CsvLayout> named;
  Sample best = {declared.value_or(',')};
  best.records = csv.Preview(best.delimiter);
  for (const char delimiter : declared ? std::string(1, *declared) : "\t;,|") {
    Sample sample = SampleOf(csv, delimiter);
    const auto found = header == false ? std::nullopt : ByNames(sample, file);
    if (found && (!named || found->line < named->line)) named = found;
    if (sample.votes > best.votes) best = std::move(sample);
  }
  if (named) return *named;
  if (best.records.empty()) return {best.delimiter};

  const bool text = TakesAnyText(file);
  // A few semicolons in a column of texts do not make it two.
  if (text && !declared && 2 * best.votes <= std::ssize(best.records)) best = SampleOf(csv, ',');
  if (best.records.empty()) return {best.delimiter};
  if (const CsvRecord* found = text || header == false ? nullptr : HeaderAboveNumbers(best)) {
    return {best.delimiter, found->line, true};
  }
  const auto first = std::ranges::find_if(best.records, [&](const CsvRecord& record) {
    return text || !IsComment(record, best.width);
  });
  if (first == best.records.end()) return {best.delimiter};
  // A line that could not be read is not passed over: reading it tells why.
  const int64_t line = first == best.records.begin() ? 0 : std::prev(first)->line + 1;
  if (header) return {best.delimiter, line, *header};
  if (!file.options.columns.empty() || file.specs.size() > 1) return {best.delimiter, line, true};
  if (!text && !CountsUp(first->cells)) return {best.delimiter, line, !HasData(*first)};
  Fail<InputError>(
      "line {} could be a header or a row. Pass --header or --no-header, or --columns.",
      first->line);
}

Cells NamesIn(const CsvRecord& header) {
  Cells names;
  for (std::string_view cell : header.cells) {
    if (names.empty() && (cell.starts_with("# ") || cell == "#")) cell.remove_prefix(1);
    names.emplace_back(StripWhitespace(cell));
  }
  // "# of visits" is a name as it stands.
  if (names[0].starts_with("of ")) names[0] = StripWhitespace(header.cells[0]);
  return names;
}

std::vector<size_t> ColumnsNamed(const Cells& names, const std::string& name) {
  std::vector<size_t> found;
  for (int leniency = 0; leniency < 3 && found.empty(); ++leniency) {
    const auto key = [&](const std::string& word) {
      std::string text = leniency > 0 ? Lowercase(word) : word;
      if (leniency > 1)
        std::erase_if(text, [](char c) { return c == ' ' || c == '-' || c == '_'; });
      return text;
    };
    const std::string wanted = key(name);
    for (size_t i = 0; i < names.size(); ++i) {
      if (key(names[i]) == wanted) found.push_back(i);
    }
  }
  return found;
}

bool IsList(std::string_view cell) { return StripWhitespace(cell).starts_with('['); }

bool IsComment(const CsvRecord& record, size_t width) {
  const Cells& cells = record.cells;
  if (!cells[0].starts_with('#')) return false;
  if (cells.size() == 1 && width > 1) return true;
  return cells[0].starts_with("# ") &&
         (cells.size() != width ||
          std::all_of(cells.begin() + 1, cells.end(),
                      [](const std::string& cell) { return cell.empty(); }));
}

bool AreHeadings(std::span<const std::string> cells) {
  bool any = false;
  for (const std::string& cell : cells) {
    const std::string word = Lowercase(StripWhitespace(cell));
    if (word.empty() || word == "-") continue;
    const std::set<std::string_view> missing = {"na", "n/a", "null", "none", "nil", "?", "missing"};
    const bool has_digit = word.find_first_of("0123456789") != word.npos;
    if (IsData(cell) || missing.contains(word) || word[0] == '#' ||
        (has_digit && !(word[0] >= 'a' && word[0] <= 'z'))) {
      return false;
    }
    any = true;
  }
  return any;
}

bool IsText(const InputFile& file, const TensorSpec& spec) {
  return spec.dtype == DType::kString || file.encoder.TakesText(spec);
}

bool TakesAnyText(const InputFile& file) {
  return std::ranges::any_of(file.specs,
                             [&](const TensorSpec& spec) { return IsText(file, spec); });
}

}  // namespace vivace::cli
