#include "ops/text/unicode.h"

#include "ops/text/common.h"
#include "text/encoding.h"

namespace vivace {
namespace {

Encoding InputEncoding(std::string_view name) {
  const std::optional<Encoding> encoding = EncodingNamed(name);
  if (!encoding) Fail<UnsupportedError>("the encoding {} is not supported", Quote(name));
  return *encoding;
}

Encoding OutputEncoding(std::string_view name) {
  const Encoding encoding = InputEncoding(name);
  if (encoding == Encoding::kLatin1 || encoding == Encoding::kAscii) {
    Fail<UnsupportedError>("text cannot be written as {}", Quote(name));
  }
  return encoding;
}

struct Codec {
  Codec(Encoding from, Encoding to, const UnicodeErrors& errors)
      : from(from),
        to(to),
        strict(errors.policy == "strict"),
        ignore(errors.policy == "ignore"),
        control_characters(errors.control_characters),
        replacement(static_cast<int32_t>(errors.replacement)) {
    if (!strict && !ignore && errors.policy != "replace") {
      Fail<InputError>("{} is not a policy for malformed text", Quote(errors.policy));
    }
    if (!IsScalarValue(errors.replacement)) {
      Fail<InputError>("the replacement {} is not a character", errors.replacement);
    }
  }

  std::string Attributes() const {
    return fmt::format("from={}, to={}, strict={}, ignore={}, controls={}, replacement={}",
                       static_cast<int>(from), static_cast<int>(to), strict, ignore,
                       control_characters, replacement);
  }

  // Calls `visit(code, offset)` for each character.
  template <typename Visit>
  void Decode(std::string_view text, bool controls_fail, Visit visit) const {
    for (size_t at = 0; at < text.size();) {
      const Character next = FirstCharacter(text.substr(at), from);
      const bool malformed = next.code == Character::kMalformed;
      if (!malformed && (!control_characters || next.code >= 0x20)) {
        visit(next.code, at);
      } else if (strict && (malformed || controls_fail)) {
        Fail<InputError>("the text is malformed at byte {}", at);
      } else if (!ignore) {
        visit(replacement, at);
      }
      at += next.size;
    }
  }

  Encoding from;
  Encoding to;
  bool strict;
  bool ignore;
  bool control_characters;
  int32_t replacement;
};

struct DecodeOp : Codec {
  static constexpr OpTraits kTraits = {.name = "UnicodeDecode", .sized_by_data = true};

  static void Infer(Inference& shapes) {
    shapes.Set(0, {Dim()});
    shapes.Set(1, {shapes.ranked(0) ? Product(shapes.dims(0)) + 1 : Dim()});
    shapes.Set(2, {Dim()});
  }
  void Evaluate(Frame& frame) const {
    const auto texts = StringsOf(frame.input(0));
    auto* splits = frame.Allocate(1, {std::ssize(texts) + 1}).data<int64_t>();
    int64_t count = *splits++ = 0;
    for (const std::string_view text : texts) {
      Decode(text, /*controls_fail=*/false, [&](int32_t, size_t) { ++count; });
      *splits++ = count;
    }
    auto* codes = frame.Allocate(0, {count}).data<int32_t>();
    auto* offsets = frame.Allocate(2, {count}).data<int64_t>();
    for (const std::string_view text : texts) {
      Decode(text, /*controls_fail=*/false, [&](int32_t code, size_t at) {
        *codes++ = code;
        *offsets++ = static_cast<int64_t>(at);
      });
    }
  }
};

struct EncodeOp : Codec {
  static constexpr OpTraits kTraits = {.name = "UnicodeEncode"};

  static void Infer(Inference& shapes) { shapes.Set(0, {RowSplitsLength(shapes, 0) - 1}); }

  void Evaluate(Frame& frame) const {
    const auto splits = CheckedRowSplits(frame, 0);
    const auto* codes = frame.in<int32_t>(0);
    TextWriter writer(frame.text());
    for (size_t row = 0; row + 1 < splits.size(); ++row) {
      for (int64_t at = splits[row]; at < splits[row + 1]; ++at) {
        const bool valid = IsScalarValue(codes[at]);
        if (!valid && strict) Fail<InputError>("{} is not the code of a character", codes[at]);
        if (valid || !ignore) AppendCharacter(valid ? codes[at] : replacement, writer, to);
      }
      frame.out<std::string_view>()[row] = writer.Finish();
    }
  }
};

struct TranscodeOp : Codec, ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "UnicodeTranscode"};

  void Evaluate(Frame& frame) const {
    RewriteStrings(frame, [&](std::string_view text, TextWriter& out) {
      Decode(text, /*controls_fail=*/true,
             [&](int32_t code, size_t /*at*/) { AppendCharacter(code, out, to); });
    });
  }
};

}  // namespace

DecodedText UnicodeDecode(Value x, std::string_view encoding, const UnicodeErrors& errors) {
  const Values parts = EmitMany(DecodeOp{{InputEncoding(encoding), Encoding::kUtf32Le, errors}},
                                {RequireStrings(x)}, {DType::kInt32, DType::kInt64, DType::kInt64});
  return {{parts[0], parts[1]}, parts[2]};
}

Value UnicodeEncode(const RaggedRows& codes, std::string_view encoding,
                    const UnicodeErrors& errors) {
  RequireDType(codes.values, DType::kInt32, "the codes");
  return Emit(EncodeOp{{Encoding::kUtf32Le, OutputEncoding(encoding), errors}},
              {codes.values, AsInt64(codes.row_splits)}, DType::kString);
}

Value UnicodeTranscode(Value x, std::string_view from, std::string_view to,
                       const UnicodeErrors& errors) {
  return Emit(TranscodeOp{{InputEncoding(from), OutputEncoding(to), errors}, {}},
              {RequireStrings(x)}, DType::kString);
}

}  // namespace vivace
