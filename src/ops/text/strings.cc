#include "ops/text/strings.h"

#include <memory>
#include <optional>

#include "ops/strided.h"
#include "ops/text/common.h"
#include "text/encoding.h"
#include "text/letter_case.h"
#include "text/regex.h"

namespace vivace {
namespace {

struct ChangeCaseOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "ChangeCase"};
  bool upper;
  Letters letters;

  std::string Attributes() const {
    return fmt::format("{}, {}", upper ? "upper" : "lower",
                       letters == Letters::kAscii ? "ascii" : "unicode");
  }
  void Evaluate(Frame& frame) const {
    if (letters == Letters::kAscii) {
      return RewriteStrings(frame, upper ? AppendUpperAscii : AppendLowerAscii);
    }
    RewriteStrings(frame, [&](std::string_view text, TextWriter& out) {
      text = text.substr(0, text.find('\0'));  // TensorFlow hands ICU a C string.
      (upper ? AppendUpperUtf8 : AppendLowerUtf8)(text, out, /*replace_malformed=*/true);
    });
  }
};

struct StripOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "StringStrip"};

  static void Evaluate(Frame& frame) { MapStrings<std::string_view>(frame, StripWhitespace); }
};

std::string NameOf(TextUnit unit) { return unit == TextUnit::kByte ? "bytes" : "characters"; }

int64_t LengthOf(std::string_view text, TextUnit unit) {
  return static_cast<int64_t>(unit == TextUnit::kByte ? text.size() : CountUtf8Characters(text));
}

struct LengthOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "StringLength"};
  TextUnit unit;

  std::string Attributes() const { return NameOf(unit); }
  void Evaluate(Frame& frame) const {
    MapStrings<int32_t>(frame, [&](std::string_view text) { return LengthOf(text, unit); });
  }
};

// The size in bytes of the first `count` characters, or of all if there are fewer.
size_t SizeOfCharacters(std::string_view text, int64_t count) {
  size_t size = 0;
  for (; count > 0 && size < text.size(); --count) {
    for (++size; size < text.size() && IsContinuationByte(text[size]);) ++size;
  }
  return size;
}

struct SubstringOp {
  static constexpr OpTraits kTraits = {.name = "Substring"};
  TextUnit unit;

  std::string Attributes() const { return NameOf(unit); }
  static void Infer(Inference& shapes) {
    shapes.Set(0, Broadcast(shapes.dims(0), Broadcast(shapes.dims(1), shapes.dims(2))));
  }
  static bool KeepsRowsApart(const Node& node) { return BroadcastsWithinRows(node); }

  std::string_view Cut(std::string_view text, int64_t position, int64_t length) const {
    const int64_t size = LengthOf(text, unit);
    if (position < -size || position > size) {
      Fail<InputError>("position {} is outside {}, of {} {}", position, Quote(text), size,
                       NameOf(unit));
    }
    if (position < 0 && length < 0 && unit != TextUnit::kByte) {
      Fail<InputError>("the position {} and the length {} are both negative", position, length);
    }
    if (position < 0) position += size;
    if (unit == TextUnit::kByte) return text.substr(position, length);
    text.remove_prefix(SizeOfCharacters(text, position));
    return text.substr(0, SizeOfCharacters(text, length));
  }

  void Evaluate(Frame& frame) const {
    const Shape& shape = frame.output().shape();
    const auto strides = [&](int i) {
      return BroadcastStrides(frame.input(i).shape(), shape.size());
    };
    auto* out = frame.out<std::string_view>();
    ForEachRun(shape, {strides(0), strides(1), strides(2)}, [&](const Run& run) {
      for (int64_t i = 0; i < run.count; ++i) {
        *out++ = Cut(frame.in<std::string_view>(0)[run.start[0] + i * run.step[0]],
                     IndexAt(frame.input(1), run.start[1] + i * run.step[1]),
                     IndexAt(frame.input(2), run.start[2] + i * run.step[2]));
      }
    });
  }
};

// Inputs: the strings, the pattern and, to replace, the rewrite.
struct RegexOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "Regex"};
  enum Action : uint8_t { kFullMatch, kReplaceFirst, kReplaceAll };
  Action action;
  std::shared_ptr<const Regex> compiled;  // If the pattern is a literal.

  std::string Attributes() const {
    return action == kFullMatch ? "match" : action == kReplaceAll ? "replace all" : "replace first";
  }
  static bool KeepsRowsApart(const Node& node) { return OnlyFirstCarriesBatch(node); }

  void Evaluate(Frame& frame) const {
    if (compiled) return Apply(*compiled, frame);
    Apply(Regex(OnlyString(frame.input(1), "the pattern")), frame);
  }

  void Apply(const Regex& regex, Frame& frame) const {
    if (action == kFullMatch) {
      return MapStrings<bool>(frame, [&](std::string_view text) { return regex.FullMatch(text); });
    }
    const std::string_view rewrite = OnlyString(frame.input(2), "the rewrite");
    RewriteStrings(frame, [&](std::string_view text, TextWriter& out) {
      regex.Replace(text, rewrite, action == kReplaceAll, out);
    });
  }
};

Value EmitRegex(RegexOp::Action action, const Values& inputs, DType result) {
  for (const Value input : inputs) RequireStrings(input, "an operand");
  RegexOp op{{}, action};
  if (const Tensor* pattern = inputs[1].literal()) {
    op.compiled = std::make_shared<Regex>(OnlyString(*pattern, "the pattern"));
  }
  return Emit(std::move(op), inputs, result);
}

}  // namespace

Value StringLower(Value x, Letters letters) {
  return Emit(ChangeCaseOp{{}, false, letters}, {RequireStrings(x)}, DType::kString);
}

Value StringUpper(Value x, Letters letters) {
  return Emit(ChangeCaseOp{{}, true, letters}, {RequireStrings(x)}, DType::kString);
}

Value StringStrip(Value x) { return Emit(StripOp{}, {RequireStrings(x)}, DType::kString); }

Value StringLength(Value x, TextUnit unit) {
  return Emit(LengthOp{{}, unit}, {RequireStrings(x)}, DType::kInt32);
}

Value Substring(Value x, Value position, Value length, TextUnit unit) {
  return Emit(SubstringOp{unit}, {RequireStrings(x), AsIndex(position), AsIndex(length)},
              DType::kString);
}

Value RegexReplace(Value x, Value pattern, Value rewrite, bool all) {
  return EmitRegex(all ? RegexOp::kReplaceAll : RegexOp::kReplaceFirst, {x, pattern, rewrite},
                   DType::kString);
}

Value RegexFullMatch(Value x, Value pattern) {
  return EmitRegex(RegexOp::kFullMatch, {x, pattern}, DType::kBool);
}

Value StringScalar(std::string_view text) { return Literal(Tensor::Scalar(text)); }

}  // namespace vivace
