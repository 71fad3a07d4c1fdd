#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/fail.h"
#include "base/files.h"

namespace vivace {
namespace {

// The value on the line "name: value" of a file in /proc. Empty if there is none.
std::string Field(const std::string& path, const std::string& name) {
  const std::string text = ReadSystemFile(path).value_or("");
  const size_t start = text.find_first_not_of(":\t ", text.find(':', text.find("\n" + name)));
  return start == std::string::npos ? "" : text.substr(start, text.find('\n', start) - start);
}

std::vector<char*> Arguments(const std::vector<std::string>& command) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  return arguments;
}

}  // namespace

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

std::string ExecutablePath() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

int64_t PeakMemoryBytes() {
  return std::strtoll(Field("/proc/self/status", "VmHWM").c_str(), nullptr, 10) * 1024;
}

std::string CpuName() {
  const std::string name = Field("/proc/cpuinfo", "model name");
  if (!name.empty()) return name;
  return fmt::format("implementer {}, part {}", Field("/proc/cpuinfo", "CPU implementer"),
                     Field("/proc/cpuinfo", "CPU part"));  // As Arm has it.
}

std::string SystemName() {
  utsname names = {};
  uname(&names);
  return fmt::format("{} {} {}", names.sysname, names.release, names.machine);
}

void ReplaceProcess(const std::vector<std::string>& command) {
  execvp(command[0].c_str(), Arguments(command).data());
  ThrowFileError(command[0], errno);
}

ChildProcess::ChildProcess(const std::vector<std::string>& command, const std::string& log_path) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowFileError(command[0], errno);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int error =
      posix_spawnp(&id_, command[0].c_str(), &actions, nullptr, Arguments(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    ThrowFileError(command[0], error);
  }
  socket_ = ends[0];
}

ChildProcess::~ChildProcess() {
  close(socket_);
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<std::string> ChildProcess::Ask(std::string_view line) const {
  const std::string question = std::string(line) + "\n";
  if (send(socket_, question.data(), question.size(), MSG_NOSIGNAL) != std::ssize(question)) {
    return std::nullopt;
  }
  std::string answer;
  std::array<char, 4096> piece;
  while (!answer.ends_with('\n')) {
    const ssize_t size = read(socket_, piece.data(), piece.size());
    if (size <= 0) return std::nullopt;
    answer.append(piece.data(), size);
  }
  return answer;
}

}  // namespace vivace
