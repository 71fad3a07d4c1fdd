#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace vivace {

// Reading and writing files of any size in bounded memory. Failures are thrown as FileError.

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

// The lines of a file or a pipe, or of standard input for "-". They end in LF, CRLF or CR. A UTF-8
// byte order mark is dropped. A zero byte, as in UTF-16 or binary files, throws InputError.
class LineReader {
 public:
  explicit LineReader(const std::string& path);

  // Returns false at the end of the file.
  bool Next(std::string& line);
  int64_t line_number() const { return line_number_; }  // Of the last line read, from 1.
  double progress() const;  // The share of the file that has been read. 0 if that is not known.

 private:
  std::string path_;
  FileHandle file_;
  uint64_t size_ = 0;
  int64_t line_number_ = 0;
  bool after_return_ = false;
};

using ByteSink = FunctionRef<void(std::string_view bytes)>;

// Bytes that are collected now and written out later. Past a few megabytes they move to a nameless
// temporary file.
class Spool {
 public:
  void Append(std::string_view bytes);
  uint64_t size() const { return size_; }
  void CopyTo(ByteSink sink) const;

 private:
  FileHandle overflow_;  // The bytes before `tail_`.
  std::string tail_;
  uint64_t size_ = 0;
};

// Writes a file beside `path`, and renames it once it is complete: if anything fails, what was at
// `path` stays. A device or a pipe is written to directly, and "" or "-" is standard output.
void ReplaceFile(const std::string& path, FunctionRef<void(ByteSink)> write);
void ReplaceFile(const std::string& path, std::string_view bytes);

// Throws if the directory of `path` cannot be written to, so that long work is not done in vain.
void CheckReplaceable(const std::string& path);

// A new private directory, which is removed with all that it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace vivace
