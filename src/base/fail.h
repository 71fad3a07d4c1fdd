#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

#include "vivace/dtype.h"
#include "vivace/error.h"
#include "vivace/shape.h"

namespace vivace {

namespace internal {
template <typename E>
[[noreturn]] void Throw(fmt::string_view format, fmt::format_args args);
}

// Throws E, any error of vivace/error.h but FileError, with a formatted message.
// Plain Error is for a broken invariant: a fault in vivace itself.
template <typename E, typename... Args>
[[noreturn]] void Fail(fmt::format_string<const Args&...> format, const Args&... args) {
  internal::Throw<E>(format, fmt::make_format_args(args...));
}

// In a catch block: throws the current error again, of the same kind, as "context: message".
[[noreturn]] void RethrowWithContext(std::string_view context);

// Text from a file or a caller, made fit for a message: quoted, escaped and cut to a line.
std::string Quote(std::string_view text);

// Lets {fmt} print a type that has a ToString function.
struct FormatByToString {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  template <typename T>
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", ToString(value));
  }
};

inline std::string_view ToString(DType dtype) { return NameOf(dtype); }

}  // namespace vivace

template <>
struct fmt::formatter<vivace::DType> : vivace::FormatByToString {};
template <>
struct fmt::formatter<vivace::Shape> : vivace::FormatByToString {};
