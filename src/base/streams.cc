#include "base/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/fail.h"
#include "base/files.h"

namespace vivace {
namespace {

constexpr size_t kSpoolMemory = size_t{4} << 20;
constexpr const char* kSpoolName = "a temporary file";

FileHandle Checked(std::FILE* file, const std::string& path) {
  if (file == nullptr) ThrowFileError(path, errno);
  return FileHandle(file);
}

void Write(std::FILE* file, std::string_view bytes, const std::string& path) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file) != 1) {
    ThrowFileError(path, errno);
  }
}

void WriteAll(std::FILE* file, FunctionRef<void(ByteSink)> write, const std::string& path) {
  write([&](std::string_view bytes) { Write(file, bytes, path); });
  if (std::fflush(file) != 0) ThrowFileError(path, errno);
}

std::string TemporaryTemplate() {
  return EnvironmentVariable("TMPDIR").value_or("/tmp") + "/vivace-XXXXXX";
}

FileHandle NamelessFile() {
  std::string path = TemporaryTemplate();
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) ThrowFileError(path, errno);
  unlink(path.c_str());
  return Checked(fdopen(descriptor, "w+"), path);
}

// Puts off the signals that would end the process, until a partial file is renamed or removed.
class HeldSignals {
 public:
  HeldSignals() {
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ}) {
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_DFL) continue;
      std::signal(number, [](int received) { pending_ = received; });
      held_.push_back(number);
    }
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (const int number : held_) std::signal(number, SIG_DFL);
    if (pending()) std::raise(pending_);
  }

  static bool pending() { return pending_ != 0; }

 private:
  static inline std::atomic<int> pending_ = 0;
  std::vector<int> held_;
};

bool IsStandardOutput(const std::string& path) { return path.empty() || path == "-"; }

}  // namespace

LineReader::LineReader(const std::string& path)
    : path_(path),
      file_(Checked(path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re"),
                    path)) {
  struct stat status = {};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

bool LineReader::Next(std::string& line) {
  line.clear();
  int c = getc_unlocked(file_.get());
  if (after_return_ && c == '\n') c = getc_unlocked(file_.get());
  for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(file_.get())) {
    if (c == 0) {
      Fail<InputError>("line {} has a zero byte, as UTF-16 and binary files do. Save it as UTF-8.",
                       line_number_ + 1);
    }
    line += static_cast<char>(c);
  }
  if (c == EOF && std::ferror(file_.get()) != 0) ThrowFileError(path_, errno);
  after_return_ = c == '\r';
  if (line_number_ == 0 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  if (c == EOF && line.empty()) return false;
  ++line_number_;
  return true;
}

double LineReader::progress() const {
  return size_ > 0 ? static_cast<double>(std::ftell(file_.get())) / static_cast<double>(size_) : 0;
}

void Spool::Append(std::string_view bytes) {
  size_ += bytes.size();
  tail_ += bytes;
  if (tail_.size() < kSpoolMemory) return;
  if (!overflow_) overflow_ = NamelessFile();
  Write(overflow_.get(), tail_, kSpoolName);
  tail_.clear();
}

void Spool::CopyTo(ByteSink sink) const {
  if (overflow_) {
    if (std::fseek(overflow_.get(), 0, SEEK_SET) != 0) ThrowFileError(kSpoolName, errno);
    std::string piece(size_t{1} << 16, '\0');
    while (const size_t size = std::fread(piece.data(), 1, piece.size(), overflow_.get())) {
      sink({piece.data(), size});
    }
    if (std::ferror(overflow_.get()) != 0) ThrowFileError(kSpoolName, errno);
  }
  sink(tail_);
}

void ReplaceFile(const std::string& path, FunctionRef<void(ByteSink)> write) {
  if (IsStandardOutput(path)) return WriteAll(stdout, write, "standard output");
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    return WriteAll(Checked(std::fopen(path.c_str(), "we"), path).get(), write, path);
  }
  const std::string target = exists ? std::filesystem::canonical(path).string() : path;
  const std::string partial = fmt::format("{}.{}.partial", target, getpid());
  const HeldSignals held;
  const FileHandle file = Checked(std::fopen(partial.c_str(), "wxe"), path);
  try {
    if (exists) fchmod(fileno(file.get()), old.st_mode & 0777);
    const auto until_stopped = [&](ByteSink sink) {
      write([&](std::string_view bytes) {
        if (HeldSignals::pending()) ThrowFileError(path, EINTR);
        sink(bytes);
      });
    };
    WriteAll(file.get(), until_stopped, path);
    if (std::rename(partial.c_str(), target.c_str()) != 0) ThrowFileError(path, errno);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

void ReplaceFile(const std::string& path, std::string_view bytes) {
  ReplaceFile(path, [&](ByteSink sink) { sink(bytes); });
}

void CheckReplaceable(const std::string& path) {
  if (IsStandardOutput(path)) return;
  if (IsDirectory(path)) ThrowFileError(path, EISDIR);
  if (!IsFile(path) && access(path.c_str(), W_OK) == 0) return;  // A device or a pipe.
  const std::string directory = std::filesystem::absolute(path).parent_path();
  if (access(directory.c_str(), W_OK) != 0) ThrowFileError(path, errno);
}

TemporaryDirectory::TemporaryDirectory() : path_(TemporaryTemplate()) {
  if (mkdtemp(path_.data()) == nullptr) ThrowFileError(path_, errno);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace vivace
