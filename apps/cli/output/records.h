#pragma once

#include <string>
#include <vector>

#include "base/streams.h"
#include "terminal.h"

namespace vivace::cli {

struct Field {
  std::string name;
  std::string value;
  bool is_text = false;  // If not, the value is JSON: a number or a list.
};

// Writes records that all have the same fields, as a "table", "csv", "jsonl" or "json". In JSON
// they are a list under the key `title`.
class Records {
 public:
  Records(std::string format, std::string path, std::string title);

  const std::string& format() const { return format_; }
  void Add(const std::vector<Field>& record);
  void Finish();

 private:
  void AddToTable(const std::vector<Field>& record);
  void AddCsv(const std::vector<Field>& record);
  void AddJson(const std::vector<Field>& record);
  void FlushTable();

  std::string format_;
  std::string path_;
  std::string title_;
  int64_t count_ = 0;
  Spool text_;
  Table table_;
  TableLayout layout_;
};

}  // namespace vivace::cli
