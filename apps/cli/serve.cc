#include "base/fail.h"
#include "base/files.h"
#include "base/process.h"
#include "commands.h"

namespace vivace::cli {

void Serve(const std::vector<std::string>& arguments) {
  const std::string name = "vivace-server";
  const std::string self = ExecutablePath();
  const std::string beside = self.substr(0, self.rfind('/') + 1) + name;
  std::vector<std::string> command = {IsFile(beside) ? beside : name};
  command.insert(command.end(), arguments.begin(), arguments.end());
  try {
    ReplaceProcess(command);
  } catch (const FileError& error) {
    Fail<Error>(
        "{}. It must be beside {} or in PATH. `pip install \"vivace[server]\"` and `make install` "
        "provide it.",
        error.what(), self);
  }
}

}  // namespace vivace::cli
