// JSON and JSON Lines. A row is a value, or an object with a member for each input.

#include <algorithm>

#include "base/fail.h"
#include "base/streams.h"
#include "input/elements.h"
#include "input/reader.h"
#include "subject.h"
#include "text/split.h"

namespace vivace::cli {
namespace {

// The part of a row, or of a whole document, that belongs to an input.
const Json& PartFor(const InputFile& file, const Json& row, size_t input) {
  if (!row.is_object()) {
    if (file.specs.size() == 1) return row;
    Fail<InputError>("{} is not an object with the inputs {}", row.Excerpt(), NamesOf(file.specs));
  }
  const std::vector<std::string>& chosen = file.options.columns;
  const std::string& name =
      chosen.size() == file.specs.size() ? chosen[input] : file.specs[input].name;
  const Json::Object& members = row.AsObject();
  const auto count = std::ranges::count(members, name, &Json::Object::value_type::first);
  if (count == 1) return row.At(name);
  if (count > 1) Fail<InputError>("the member {} comes twice", Quote(name));
  if (file.specs.size() == 1 && members.size() == 1 && chosen.empty()) return members[0].second;
  Fail<InputError>("{} has no member {}. Name the inputs' members with --columns.", row.Excerpt(),
                   Quote(name));
}

Tensor ExampleOf(const InputFile& file, const Json& value, size_t input) try {
  const TensorSpec& spec = file.specs[input];
  if (value.is_string() && file.encoder.TakesText(spec)) {
    return file.encoder.Encode(spec, value.AsString());
  }
  return TensorOfJson(value, spec.dtype);
} catch (const Error&) {
  RethrowWithContext("input " + Quote(file.specs[input].name));
}

// The rank of the array that a value stands for. A text that becomes ids counts as a list.
int RankOf(const Json& value, const TensorSpec& spec) {
  if (!value.is_array()) return value.is_string() && spec.dtype != DType::kString ? 1 : 0;
  int deepest = 0;
  for (const Json& item : value.AsArray()) deepest = std::max(deepest, RankOf(item, spec));
  return 1 + deepest;
}

// A list of rows, or an object with a list for each input. Either may be wrapped as in a request to
// TensorFlow Serving.
class JsonReader final : public Reader {
 public:
  explicit JsonReader(const InputFile& file) : file_(file), document_(ReadDocument()) {
    const auto* list = document_.is_array() ? &document_.AsArray() : nullptr;
    if (list != nullptr && (list->empty() || list->front().is_object())) {
      count_ = list->size();
      return;
    }
    for (const TensorSpec& spec : file.specs) {
      const Json& part = PartFor(file, document_, columns_.size());
      const bool single = !part.is_array() || IsOneExample(spec, RankOf(part, spec));
      columns_.push_back(single ? Json(Json::Array{part}) : part);
    }
    count_ = columns_[0].AsArray().size();
  }

  bool Next(std::span<Tensor> examples) override {
    for (const Json& column : columns_) {
      if (column.AsArray().size() == count_) continue;
      Fail<InputError>("its inputs have {} and {} rows", count_, column.AsArray().size());
    }
    if (next_ == count_) return false;
    const size_t row = next_++;
    try {
      for (size_t i = 0; i < examples.size(); ++i) {
        examples[i] = ExampleOf(
            file_, columns_.empty() ? PartFor(file_, document_.At(row), i) : columns_[i].At(row),
            i);
      }
    } catch (const Error&) {
      RethrowWithContext(place());
    }
    return true;
  }

  bool ReadWhole(std::span<Tensor> arrays) override {
    if (columns_.empty() || !file_.options.tokenizer.empty()) return false;
    for (size_t i = 0; i < arrays.size(); ++i) {
      arrays[i] = ExampleOf(file_, PartFor(file_, document_, i), i);
    }
    return true;
  }
  std::string place() const override { return fmt::format("row {}", next_); }
  double progress() const override {
    return static_cast<double>(next_) / static_cast<double>(std::max<size_t>(count_, 1));
  }

 private:
  Json ReadDocument() const {
    std::string text;
    LineReader lines(file_.path);
    for (std::string line; lines.Next(line);) text.append(line) += '\n';
    Json document = Json::Parse(text);
    for (const std::string_view wrapper : {"instances", "inputs"}) {
      const bool is_input = std::ranges::count(file_.specs, wrapper, &TensorSpec::name) > 0;
      const Json* inner = document.Find(wrapper);
      if (inner != nullptr && (!is_input || inner->is_object())) return *inner;
    }
    return document;
  }

  InputFile file_;
  Json document_;
  std::vector<Json> columns_;  // A list of examples for each input, unless rows are objects.
  size_t count_ = 0;
  size_t next_ = 0;
};

class JsonLinesReader final : public Reader {
 public:
  explicit JsonLinesReader(const InputFile& file) : file_(file), lines_(file.path) {}

  bool Next(std::span<Tensor> examples) override {
    for (;; gaps_.Skip(lines_.line_number())) {
      if (!lines_.Next(line_)) return false;
      if (lines_.line_number() > file_.options.skip_lines && !StripWhitespace(line_).empty()) break;
    }
    gaps_.Row(file_.path, lines_.line_number());
    const Json row = Json::Parse(line_, lines_.line_number());
    try {
      for (size_t i = 0; i < examples.size(); ++i) {
        examples[i] = ExampleOf(file_, PartFor(file_, row, i), i);
      }
    } catch (const Error&) {
      RethrowWithContext(place());
    }
    return true;
  }
  std::string place() const override { return fmt::format("line {}", lines_.line_number()); }
  double progress() const override { return lines_.progress(); }

 private:
  InputFile file_;
  LineReader lines_;
  GapWarning gaps_;
  std::string line_;
};

}  // namespace

std::unique_ptr<Reader> OpenJson(const InputFile& file) {
  return std::make_unique<JsonReader>(file);
}

std::unique_ptr<Reader> OpenJsonLines(const InputFile& file) {
  return std::make_unique<JsonLinesReader>(file);
}

}  // namespace vivace::cli
