#include "formats/text_proto.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <protozero/pbf_writer.hpp>

#include "base/fail.h"

namespace vivace {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  // Up to `closer`, which is 0 for the end of the text. With no `fields`, any field is skipped.
  std::string ReadMessage(const std::vector<TextField>* fields, char closer) {
    constexpr int kDeepest = 32;
    if (++depth_ > kDeepest) Stop("messages are nested too deeply");
    std::string message;
    while (closer == 0 ? Peek() != 0 : !Take(closer)) {
      const TextField& field = Find(fields, ReadName());
      Take(':');
      if (Take('[')) {
        for (; !Take(']'); Take(',')) ReadValue(field, message);
      } else {
        ReadValue(field, message);
      }
      if (!Take(',')) Take(';');
    }
    --depth_;
    return message;
  }

 private:
  const TextField& Find(const std::vector<TextField>* fields, std::string_view name) const {
    static const TextField kAny = {.kind = TextField::kSkipped};
    if (fields == nullptr) return kAny;
    auto field = std::ranges::find(*fields, name, &TextField::name);
    if (field == fields->end()) field = std::ranges::find(*fields, "", &TextField::name);
    if (field == fields->end()) Stop(fmt::format("there is no field {}", Quote(name)));
    return *field;
  }

  void ReadValue(const TextField& field, std::string& message) {
    const char closer = Take('{') ? '}' : Take('<') ? '>' : '\0';
    const TextField::Kind found = closer != 0  ? TextField::kMessage
                                  : AtString() ? TextField::kString
                                               : TextField::kInt;
    const bool skipped = field.kind == TextField::kSkipped;
    if (!skipped && found != FormOf(field.kind)) {
      constexpr std::string_view kForms[] = {"a number or a name", "a quoted string", "{ ... }"};
      Stop(fmt::format("{} takes {}", field.name, kForms[FormOf(field.kind)]));
    }
    if (found == TextField::kInt) {
      const std::string_view word = ReadWord();
      if (skipped || AppendNumber(field, word, message)) return;
      Stop(fmt::format("{} cannot be {}", field.name, Quote(word)));
    }
    const std::string bytes =
        closer != 0 ? ReadMessage(skipped ? nullptr : &field.inner(), closer) : ReadString();
    if (!skipped) protozero::pbf_writer(message).add_bytes(field.number, bytes);
  }

  static TextField::Kind FormOf(TextField::Kind kind) {
    if (kind == TextField::kMessage || kind == TextField::kMap) return TextField::kMessage;
    return kind == TextField::kString || kind == TextField::kBytes ? TextField::kString
                                                                   : TextField::kInt;
  }

  // That of an extension, or of the type in an Any, is in brackets.
  std::string_view ReadName() {
    if (Peek() != '[') return ReadWord();
    const size_t start = at_;
    at_ = std::min(text_.find(']', at_), text_.size());
    if (!Take(']')) Stop("it ends too soon");
    return text_.substr(start, at_ - start);
  }

  std::string_view ReadWord() {
    Peek();
    const size_t start = at_;
    const auto in_word = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '+' || c == '.';
    };
    while (at_ < text_.size() && in_word(text_[at_])) ++at_;
    if (at_ == start) Stop(at_ == text_.size() ? "it ends too soon" : "a name or value is missing");
    return text_.substr(start, at_ - start);
  }

  // Neighbouring strings are joined.
  std::string ReadString() {
    std::string text;
    while (AtString()) {
      const char quote = Next();
      for (char c = Next(); c != quote; c = Next()) text += c == '\\' ? ReadEscape() : c;
    }
    return text;
  }

  char ReadEscape() {
    constexpr std::string_view kLetters = "abfnrtv?\\'\"";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v?\\'\"";
    const char letter = Next();
    if (const size_t i = kLetters.find(letter); i != std::string_view::npos) return kMeanings[i];
    const bool hex = letter == 'x';
    const std::string_view digits = hex ? text_.substr(at_, 2) : text_.substr(at_ - 1, 3);
    uint8_t byte = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, hex ? 16 : 8);
    if (error != std::errc()) Stop("a string has an unknown escape");
    at_ = end - text_.begin();
    return static_cast<char>(byte);
  }

  char Next() {
    if (at_ == text_.size()) Stop("a string is not closed");
    return text_[at_++];
  }

  // The next character that is neither space nor comment, or 0.
  char Peek() {
    for (bool comment = false; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == 0) Stop("it holds a zero byte");
      comment = c == '#' || (comment && c != '\n');
      if (!comment && std::isspace(static_cast<unsigned char>(c)) == 0) return c;
    }
    return 0;
  }
  bool AtString() { return Peek() == '"' || Peek() == '\''; }
  bool Take(char c) {
    const bool found = Peek() == c;
    at_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void Stop(std::string_view problem) const {
    Fail<FormatError>("line {}: {}", 1 + std::ranges::count(text_.substr(0, at_), '\n'), problem);
  }

  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string EncodeTextProto(std::string_view text, const std::vector<TextField>& fields) {
  return Parser(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0)).ReadMessage(&fields, 0);
}

bool AppendNumber(const TextField& field, std::string_view word, std::string& message) {
  protozero::pbf_writer writer(message);
  const auto parses = [&](auto& number, auto... base) {
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base...);
    return error == std::errc() && end == word.end();
  };
  if (field.kind != TextField::kInt) {
    if (word.ends_with('f') && !word.ends_with("inf")) word.remove_suffix(1);
    double real = 0;
    if (!parses(real)) return false;
    if (field.kind == TextField::kDouble) writer.add_double(field.number, real);
    if (field.kind == TextField::kFloat) writer.add_float(field.number, static_cast<float>(real));
    return true;
  }
  int64_t number = 0;
  if (const auto symbol = std::ranges::find(field.symbols, word); symbol != field.symbols.end()) {
    number = symbol - field.symbols.begin();
  } else if (word == "true" || word == "True" || word == "t") {
    number = 1;
  } else if (word != "false" && word != "False" && word != "f") {
    const bool hex = word.starts_with("0x") || word.starts_with("0X");
    const int base = hex ? 16 : word.starts_with('0') ? 8 : 10;
    word.remove_prefix(hex ? 2 : 0);
    if (!parses(number, base)) return false;
  }
  writer.add_int64(field.number, number);
  return true;
}

}  // namespace vivace
