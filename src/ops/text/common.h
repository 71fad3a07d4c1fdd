#pragma once

// What the source files of the string ops share.

#include <span>
#include <string>
#include <string_view>

#include "ops/common.h"
#include "ops/math/unary.h"
#include "text/text_writer.h"

namespace vivace {

inline std::span<const std::string_view> StringsOf(const TensorView& tensor) {
  return tensor.values<const std::string_view>();
}

// Sets each element of the output to `map` of that string of input 0.
template <typename Result, typename Map>
void MapStrings(Frame& frame, Map map) {
  Result* out = frame.out<Result>();
  for (const std::string_view text : StringsOf(frame.input(0))) *out++ = map(text);
}

// Sets each string of the output to what `write(text, writer)` appends for that string of input 0.
template <typename Write>
void RewriteStrings(Frame& frame, Write write) {
  TextWriter writer(frame.text());
  MapStrings<std::string_view>(frame, [&](std::string_view text) {
    write(text, writer);
    return writer.Finish();
  });
}

// `x`, having checked that it holds strings.
inline Value RequireStrings(Value x, std::string_view role = "the input") {
  RequireDType(x, DType::kString, role);
  return x;
}

// The string of an input that must have just one.
inline std::string_view OnlyString(const TensorView& tensor, std::string_view role) {
  if (tensor.size() != 1) {
    Fail<InputError>("{} has shape {}, but must be one string", role, tensor.shape());
  }
  return StringsOf(tensor)[0];
}

inline Value AsInt64(Value x) { return Cast(AsIndex(x), DType::kInt64); }

// For Attributes. Unlike Quote it cuts nothing, so different texts give different results.
inline std::string Spelled(std::string_view text) {
  return fmt::format("{}:{}", text.size(), text);
}

}  // namespace vivace
