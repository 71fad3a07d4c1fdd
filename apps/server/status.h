#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fail.h"

namespace vivace::server {

// The gRPC status codes that the server gives.
enum class Code : uint8_t {
  kOk = 0,
  kCancelled = 1,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
};
inline constexpr int kCodeLimit = 16;

std::string_view NameOf(Code code);  // Such as "NOT_FOUND".
int HttpStatusOf(Code code);

struct Status {
  Code code = Code::kOk;
  std::string message;

  bool ok() const { return code == Code::kOk; }
  friend bool operator==(const Status&, const Status&) = default;
};

class StatusError : public Error {
 public:
  StatusError(Code code, const std::string& message) : Error(message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

template <typename... Args>
[[noreturn]] void Refuse(Code code, fmt::format_string<const Args&...> format,
                         const Args&... args) {
  throw StatusError(code, fmt::vformat(format, fmt::make_format_args(args...)));
}

// In a catch block: what to tell the client.
Status CurrentStatus();

// Calls `attempt`, and turns what it throws into that.
template <typename F>
Status StatusOf(F attempt) try {
  attempt();
  return {};
} catch (const std::exception&) {
  return CurrentStatus();
}

}  // namespace vivace::server
