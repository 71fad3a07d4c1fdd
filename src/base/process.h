#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vivace {

// What a program needs to know of its own process and machine, and how it starts others.

bool IsTerminal(std::FILE* stream);
std::string ExecutablePath();
int64_t PeakMemoryBytes();
std::string CpuName();
std::string SystemName();  // Such as "Linux 6.1.0 x86_64".

// `command` is a program, looked for in PATH unless it has a slash, and its arguments.

// Turns this process into the command. Throws FileError if it cannot be started.
[[noreturn]] void ReplaceProcess(const std::vector<std::string>& command);

// A process that is spoken to in lines, over a socket that is its standard input. All that it
// prints goes to a file. It is killed when this is destroyed.
class ChildProcess {
 public:
  ChildProcess(const std::vector<std::string>& command, const std::string& log_path);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Sends a line and waits for one. Nothing, if the process has ended.
  std::optional<std::string> Ask(std::string_view line) const;

 private:
  int id_ = 0;
  int socket_ = -1;
};

}  // namespace vivace
