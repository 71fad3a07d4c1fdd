#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/csv.h"
#include "input/reader.h"

namespace vivace::cli {

// Finds the table in a CSV file as people save one: under a title, comments or a row of groups.

using Cells = std::vector<std::string>;

struct CsvLayout {
  char delimiter = ',';
  int64_t line = 0;  // Where the table starts, or 0 for the top.
  bool has_header = false;
};

// Throws InputError if the first line could be a header or a row.
CsvLayout FindLayout(CsvReader& csv, const InputFile& file);

// A header's names. NumPy writes a # before them.
Cells NamesIn(const CsvRecord& header);
// The columns that have this name exactly; or else in another case; or else with other spaces,
// hyphens and underscores.
std::vector<size_t> ColumnsNamed(const Cells& names, const std::string& name);

bool IsList(std::string_view cell);
// Whether a record among rows of `width` numbers is a comment. "#N/A" starts no comment.
bool IsComment(const CsvRecord& record, size_t width);
// Whether the cells are names or units, and not values that are missing or misspelt.
bool AreHeadings(std::span<const std::string> cells);

bool IsText(const InputFile& file, const TensorSpec& spec);
bool TakesAnyText(const InputFile& file);

}  // namespace vivace::cli
