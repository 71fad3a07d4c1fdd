// A text on each line. For a model that takes numbers: those, with white space between.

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
      : file_(file), lines_(file.path), is_text_(file.encoder.TakesText(file.specs[0])) {}

  bool Next(std::span<Tensor> examples) override {
    do {
      if (!lines_.Next(line_)) return false;
    } while (lines_.line_number() <= file_.options.skip_lines || StripWhitespace(line_).empty());
    try {
      examples[0] = is_text_ ? file_.encoder.Encode(file_.specs[0], line_) : Words();
    } catch (const Error&) {
      RethrowWithContext(place());
    }
    return true;
  }
  std::string place() const override { return fmt::format("line {}", lines_.line_number()); }
  std::string caption() const override { return is_text_ ? line_ : ""; }
  double progress() const override { return lines_.progress(); }

 private:
  Tensor Words() const {
    Elements elements(file_.specs[0].dtype);
    int64_t count = 0;
    try {
      ForEachWord(line_, kAsciiWhitespace, [&](std::string_view word) {
        ++count;
        elements.AddText(word, file_.options.decimal_comma);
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
  std::string line_;
};

}  // namespace

std::unique_ptr<Reader> OpenText(const InputFile& file) {
  file.CheckOneInput();
  return std::make_unique<TextReader>(file);
}

}  // namespace vivace::cli
