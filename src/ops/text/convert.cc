#include "ops/text/convert.h"

#include <algorithm>

#include "ops/math/binary.h"
#include "ops/text/common.h"
#include "text/base64.h"
#include "text/numbers.h"

namespace vivace {
namespace {

struct ToNumberOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "StringToNumber"};
  DType to;

  std::string Attributes() const { return std::string(NameOf(to)); }
  template <typename F>
  void VisitType(F f) const {
    Visit<float, double, int32_t, int64_t, uint32_t, uint64_t>(to, f);
  }
  void Evaluate(Frame& frame) const {
    VisitType([&]<typename T>(T) {
      MapStrings<T>(frame, [&](std::string_view text) {
        const std::optional<T> number = ParseNumber<T>(text);
        if (!number) Fail<InputError>("{} cannot be read as {}", Quote(text), to);
        return *number;
      });
    });
  }
};

struct AsStringOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "AsString"};
  NumberFormat format;

  std::string Attributes() const {
    return fmt::format("%{}{}.{}{}", std::string_view(&format.flag, format.flag != 0 ? 1 : 0),
                       format.width, format.precision, format.notation);
  }
  void Evaluate(Frame& frame) const {
    const TensorView& x = frame.input(0);
    if (x.dtype() == DType::kString) {
      return RewriteStrings(frame, [&](std::string_view text, TextWriter& out) {
        AppendPadded(text.substr(0, format.precision), format, out);
      });
    }
    auto* out = frame.out<std::string_view>();
    TextWriter writer(frame.text());
    Visit<int64_t, uint64_t, double>(x.dtype(), [&]<typename T>(T) {
      for (const T number : x.values<const T>()) {
        AppendNumber(number, format, writer);
        *out++ = writer.Finish();
      }
    });
  }
};

NumberFormat FormatOf(const AsStringOptions& options, DType dtype) {
  constexpr int64_t kWidest = 1 << 20;
  if (options.fill.size() > 1 || options.fill.find_first_not_of(" +-0") != std::string::npos) {
    Fail<UnsupportedError>("the fill {} is not supported", Quote(options.fill));
  }
  if (options.width > kWidest || options.precision > NumberFormat::kMostPrecision) {
    Fail<UnsupportedError>("width {} or precision {} is too large", options.width,
                           options.precision);
  }
  if (options.scientific && options.shortest) {
    Fail<InputError>("the notation cannot be both scientific and shortest");
  }
  if (!IsFloat(dtype) && dtype != DType::kString &&
      (options.scientific || options.shortest || options.precision >= 0)) {
    Fail<InputError>("a precision or a notation is for floats, not {}", dtype);
  }
  return {.flag = options.fill[0],
          .width = static_cast<int>(std::max<int64_t>(options.width, 0)),
          .precision = static_cast<int>(std::max<int64_t>(options.precision, -1)),
          .notation = options.shortest ? 'g' : (options.scientific ? 'e' : 'f')};
}

struct EncodeBase64Op : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "EncodeBase64"};
  bool pad;

  std::string Attributes() const { return pad ? "pad" : ""; }
  void Evaluate(Frame& frame) const {
    RewriteStrings(frame,
                   [&](std::string_view text, TextWriter& out) { AppendBase64(text, pad, out); });
  }
};

struct DecodeBase64Op : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "DecodeBase64"};

  static void Evaluate(Frame& frame) { RewriteStrings(frame, AppendFromBase64); }
};

struct DecodeRawOp {
  static constexpr OpTraits kTraits = {
      .name = "DecodeRaw", .shape_inputs = 0b10, .sized_by_data = true};
  DType to;
  bool little_endian;

  std::string Attributes() const { return fmt::format("{}, little_endian={}", to, little_endian); }
  void Infer(Inference& shapes) const {
    shapes.Expect(1, {}, "the fixed size");
    Dims dims = shapes.dims(0);
    dims.push_back(shapes.has_input(1) ? shapes.contents(1)[0] / Dim(SizeOf(to)) : Dim());
    shapes.Set(0, dims);
  }

  static int64_t RowSize(const Frame& frame) {
    if (frame.has_input(1)) return IndexAt(frame.input(1), 0);
    const auto texts = StringsOf(frame.input(0));
    for (const std::string_view text : texts) {
      if (text.size() != texts[0].size()) {
        Fail<InputError>("strings of {} and {} bytes cannot be decoded together", texts[0].size(),
                         text.size());
      }
    }
    return texts.empty() ? 0 : std::ssize(texts[0]);
  }

  void Evaluate(Frame& frame) const {
    const int64_t size = RowSize(frame);
    const auto width = static_cast<int64_t>(SizeOf(to));
    if (size < 0 || size % width != 0) {
      Fail<InputError>("{} bytes are not a whole number of {} values", size, to);
    }
    Shape shape = frame.input(0).shape();
    shape.push_back(size / width);
    const TensorView& output = frame.Allocate(0, shape);
    char* const start = reinterpret_cast<char*>(output.bytes());
    char* end = start;
    for (const std::string_view text : StringsOf(frame.input(0))) {
      std::fill(end + text.copy(end, size), end + size, 0);
      end += size;
    }
    if (little_endian) return;
    const int64_t part = to == DType::kComplex64 ? width / 2 : width;
    for (char* number = start; number < end; number += part) std::reverse(number, number + part);
  }
};

}  // namespace

Value StringToNumber(Value x, DType dtype) {
  const ToNumberOp op{{}, dtype};
  op.VisitType([](auto) {});
  return Emit(op, {RequireStrings(x)}, dtype);
}

Value AsString(Value x, const AsStringOptions& options) {
  const DType dtype = x.dtype();
  const NumberFormat format = FormatOf(options, dtype);
  if (dtype == DType::kComplex64) Fail<UnsupportedError>("it is not computed for {}", dtype);
  if (dtype == DType::kString && format.width == 0) return x;
  if (dtype == DType::kBool) {
    return Select(x, Literal(Tensor::Scalar<std::string_view>("true")),
                  Literal(Tensor::Scalar<std::string_view>("false")));
  }
  if (IsFloat(dtype)) x = Cast(x, DType::kFloat64);
  if (IsInteger(dtype)) x = Cast(x, NameOf(dtype)[0] == 'u' ? DType::kUInt64 : DType::kInt64);
  return Emit(AsStringOp{{}, format}, {x}, DType::kString);
}

Value EncodeBase64(Value x, bool pad) {
  return Emit(EncodeBase64Op{{}, pad}, {RequireStrings(x)}, DType::kString);
}

Value DecodeBase64(Value x) { return Emit(DecodeBase64Op{}, {RequireStrings(x)}, DType::kString); }

Value DecodeRaw(Value x, DType dtype, bool little_endian, Value fixed_size) {
  if (dtype == DType::kString) Fail<InputError>("bytes cannot be decoded as strings");
  // Any byte but 0 and 1 would be an invalid bool.
  const DType stored = dtype == DType::kBool ? DType::kUInt8 : dtype;
  return Cast(Emit(DecodeRawOp{stored, little_endian},
                   {RequireStrings(x), fixed_size ? AsIndex(fixed_size) : Value()}, stored),
              dtype);
}

}  // namespace vivace
