#include "base/fail.h"

#include <cstddef>

namespace vivace {

template <typename E>
void internal::Throw(fmt::string_view format, fmt::format_args args) {
  throw E(fmt::vformat(format, args));
}
template void internal::Throw<Error>(fmt::string_view, fmt::format_args);
template void internal::Throw<FormatError>(fmt::string_view, fmt::format_args);
template void internal::Throw<UnsupportedError>(fmt::string_view, fmt::format_args);
template void internal::Throw<InputError>(fmt::string_view, fmt::format_args);
template void internal::Throw<LimitError>(fmt::string_view, fmt::format_args);
template void internal::Throw<MemoryLimitError>(fmt::string_view, fmt::format_args);
template void internal::Throw<CancelledError>(fmt::string_view, fmt::format_args);
template void internal::Throw<DeadlineError>(fmt::string_view, fmt::format_args);

void RethrowWithContext(std::string_view context) {
  if (context.empty()) throw;
  try {
    throw;
  } catch (const FileError&) {
    throw;  // It names its path already.
  } catch (const FormatError& error) {
    Fail<FormatError>("{}: {}", context, error.what());
  } catch (const UnsupportedError& error) {
    Fail<UnsupportedError>("{}: {}", context, error.what());
  } catch (const InputError& error) {
    Fail<InputError>("{}: {}", context, error.what());
  } catch (const MemoryLimitError& error) {
    Fail<MemoryLimitError>("{}: {}", context, error.what());
  } catch (const LimitError& error) {
    Fail<LimitError>("{}: {}", context, error.what());
  } catch (const DeadlineError& error) {
    Fail<DeadlineError>("{}: {}", context, error.what());
  } catch (const CancelledError& error) {
    Fail<CancelledError>("{}: {}", context, error.what());
  } catch (const Error& error) {
    Fail<Error>("{}: {}", context, error.what());
  }
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string quoted = "\"";
  for (const char c : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      quoted += fmt::format("\\x{:02x}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + (text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace vivace
