#include "import/tensorflow/vocabulary.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/convert.h"
#include "base/visit.h"
#include "text/numbers.h"

namespace vivace::tensorflow {
namespace {

std::string_view TakeUpTo(char end, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::vector<std::string_view> Lines(std::string_view text, int64_t count) {
  if (text.empty()) Fail<FormatError>("it is empty");
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) != count) {
    std::string_view& line = lines.emplace_back(TakeUpTo('\n', text));

    if (line.empty()) Fail<FormatError>("line {} is empty", lines.size());
  }
  if (std::ssize(lines) < count) {
    Fail<FormatError>("it is cut short: it has {} lines of {}", lines.size(), count);
  }
  return lines;
}

std::string_view Field(std::string_view line, char delimiter, int64_t column) {
  if (column == kWholeLine) return line;
  if (column < 0 || std::count(line.begin(), line.end(), delimiter) < column) {
    Fail<FormatError>("the line {} has no column {}", Quote(line), column);
  }
  for (; column > 0; --column) TakeUpTo(delimiter, line);
  return TakeUpTo(delimiter, line);
}

}  // namespace

Tensor ReadVocabulary(std::string_view text, const VocabularyFormat& format, int64_t column,
                      DType dtype) {
  std::string plain(text);
  std::erase(plain, '\r');  // TensorFlow drops them wherever they are.
  std::vector<std::string_view> fields = Lines(plain, format.size);
  const Shape shape = {std::ssize(fields)};
  if (column == kLineNumber) {
    const Tensor numbers = Tensor::Uninitialized(DType::kInt64, shape);
    auto next = static_cast<uint64_t>(format.offset);
    for (int64_t& number : numbers.values<int64_t>()) number = static_cast<int64_t>(next++);
    return Converted(numbers, dtype);
  }
  for (std::string_view& field : fields) field = Field(field, format.delimiter, column);
  if (dtype == DType::kString) return Tensor::Of<std::string_view>(shape, fields);
  Tensor numbers = Tensor::Uninitialized(dtype, shape);
  VisitNumber(dtype, [&]<typename T>(T) {
    std::transform(fields.begin(), fields.end(), numbers.data<T>(), [&](std::string_view field) {
      const std::optional<T> number = ParseNumber<T>(field);
      if (!number) Fail<FormatError>("{} is not a number of type {}", Quote(field), dtype);
      return *number;
    });
  });
  return numbers;
}

}  // namespace vivace::tensorflow
