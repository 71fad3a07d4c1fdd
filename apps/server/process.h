#pragma once

#include <chrono>
#include <string_view>

#include <fmt/core.h>

namespace vivace::server {

using Clock = std::chrono::steady_clock;

// Call before starting any thread. Holds back SIGTERM and SIGINT for WaitForStopSignal, and allows
// as many open files as the system will.
void PrepareProcess();
void WaitForStopSignal();
bool StopSignalIsPending();

// Hands freed memory back to the system.
void ReleaseFreeMemory();

// Writes a line to stderr, after the time.
void LogLine(std::string_view line);
template <typename... Args>
void Log(fmt::format_string<const Args&...> format, const Args&... args) {
  LogLine(fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace vivace::server
