#include "output/records.h"

#include "base/fail.h"
#include "formats/csv.h"
#include "wording.h"

namespace vivace::cli {

Records::Records(std::string format, std::string path, std::string title)
    : format_(std::move(format)),
      path_(std::move(path)),
      title_(std::move(title)),
      layout_(path_.empty() && UsesColour()) {
  if (format_ == "json") text_.Append(fmt::format("{{\"{}\": [", title_));
}

void Records::Add(const std::vector<Field>& record) {
  if (format_ == "table") {
    AddToTable(record);
  } else if (format_ == "csv") {
    AddCsv(record);
  } else {
    AddJson(record);
  }
  ++count_;
}

void Records::AddToTable(const std::vector<Field>& record) {
  constexpr size_t kRowsAtOnce = 1000;
  std::vector<std::string> cells;
  for (const Field& field : record) {
    const bool is_number = !field.is_text && !field.value.starts_with('[');
    if (count_ == 0) table_.headings.push_back((is_number ? ">" : "") + field.name);
    cells.push_back(field.value);
  }
  table_.Add(std::move(cells));
  if (table_.rows.size() == kRowsAtOnce) FlushTable();
}

void Records::FlushTable() {
  text_.Append(layout_.Format(table_));
  table_.rows.clear();
}

void Records::AddCsv(const std::vector<Field>& record) {
  std::vector<std::string> cells;
  if (count_ == 0) {
    for (const Field& field : record) cells.push_back(CsvText(WellFormed(field.name)));
    text_.Append(Join(cells, ",") + "\n");
    cells.clear();
  }
  for (const Field& field : record) {
    const bool is_number = !field.is_text && !field.value.starts_with('[');
    cells.push_back(is_number ? field.value : CsvText(WellFormed(field.value)));
  }
  const std::string line = Join(cells, ",");
  text_.Append(line.empty() ? "\"\"\n" : line + "\n");
}

void Records::AddJson(const std::vector<Field>& record) {
  std::vector<std::string> members;
  members.reserve(record.size());
  for (const Field& field : record) {
    members.push_back(JsonText(field.name).Dump() + ": " +
                      (field.is_text ? JsonText(field.value).Dump() : field.value));
  }
  const bool lines = format_ == "jsonl";
  text_.Append(fmt::format("{}{{{}}}{}", lines || count_ == 0 ? "" : ", ", Join(members),
                           lines ? "\n" : ""));
}

void Records::Finish() {
  if (format_ == "json") text_.Append("]}\n");
  if (format_ == "table") count_ > 0 ? FlushTable() : text_.Append("No " + title_ + ".\n");
  ReplaceFile(path_, [&](ByteSink sink) { text_.CopyTo(sink); });
}

}  // namespace vivace::cli
