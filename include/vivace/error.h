#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "vivace/export.h"

namespace vivace {

// The base of every error that vivace throws, apart from std::bad_alloc. The message names the
// file, the layer or op, and the value at fault.
class VIVACE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The file is damaged, or is not a model.
class VIVACE_API FormatError : public Error {
 public:
  using Error::Error;
};

// The file is valid, but uses something that vivace does not compute.
class VIVACE_API UnsupportedError : public Error {
 public:
  using Error::Error;
};

// The arguments of a call do not fit the model. The model and its state are unchanged.
class VIVACE_API InputError : public Error {
 public:
  using Error::Error;
};

// A file or a call asks for more than one of the limits in limits.h allows. The message names it.
class VIVACE_API LimitError : public Error {
 public:
  using Error::Error;
};

// That limit is the one on memory.
class VIVACE_API MemoryLimitError : public LimitError {
 public:
  using LimitError::LimitError;
};

// A Watch stopped the call. The model and its state are unchanged.
class VIVACE_API CancelledError : public Error {
 public:
  using Error::Error;
};

// It did so because the time was up.
class VIVACE_API DeadlineError : public CancelledError {
 public:
  using CancelledError::CancelledError;
};

// The operating system could not open or read a file.
class VIVACE_API FileError : public Error {
 public:
  FileError(const std::string& message, std::string path, int code)
      : Error(message), path_(std::move(path)), code_(code) {}

  const std::string& path() const { return path_; }
  int code() const { return code_; }  // An errno value.

 private:
  std::string path_;
  int code_;
};

}  // namespace vivace
