// A text on each line, blank ones too. For a model that takes numbers: those, with white space
// between.

#include "base/fail.h"
#include "base/streams.h"
#include "input/elements.h"
#include "input/reader.h"
#include "subject.h"
#include "text/split.h"

namespace vivace::cli {
namespace {

class TextReader final : public Reader {
 public:
  explicit TextReader(const InputFile& file)
      : file_(file),
        lines_(file.path),
        is_text_(file.encoder.TakesText(file.specs[0])),
        style_(file.options.decimal_comma),
        number_(file.options.skip_lines) {}

  bool Next(std::span<Tensor> examples) override {
    // Blank lines count only if a line with something on it follows.
    while (lines_.line_number() <= number_ || StripWhitespace(ahead_).empty()) {
      if (!lines_.Next(ahead_)) return false;
    }
    if (++number_ < lines_.line_number() && !is_text_) {
      gaps_.Skip(std::exchange(number_, lines_.line_number()));
    }
    gaps_.Row(file_.path, number_);
    line_ = number_ == lines_.line_number() ? ahead_ : "";
    try {
      examples[0] = is_text_ ? file_.encoder.Encode(file_.specs[0], line_) : Words();
    } catch (const Error&) {
      RethrowWithContext(place());
    }
    return true;
  }
  std::string place() const override { return fmt::format("line {}", number_); }
  std::string caption() const override { return is_text_ ? line_ : ""; }
  double progress() const override { return lines_.progress(); }

 private:
  Tensor Words() {
    Elements elements(file_.specs[0].dtype);
    int64_t count = 0;
    try {
      ForEachWord(line_, kAsciiWhitespace, [&](std::string_view word) {
        ++count;
        elements.AddText(word, style_);
      });
    } catch (const InputError& error) {
      Fail<InputError>("column {}: {}\nInput {} takes numbers. For text, pass --tokenizer.", count,
                       error.what(), Quote(file_.specs[0].name));
    }
    return elements.Finish({count});
  }

  InputFile file_;
  LineReader lines_;
  bool is_text_;
  NumberStyle style_;
  GapWarning gaps_;
  int64_t number_;  // Of `line_`.
  std::string line_;
  std::string ahead_;  // The last line read from the file.
};

}  // namespace

std::unique_ptr<Reader> OpenText(const InputFile& file) {
  file.CheckOneInput();
  return std::make_unique<TextReader>(file);
}

}  // namespace vivace::cli
