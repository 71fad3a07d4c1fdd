#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vivace {

// Throws the FileError for an errno value.
[[noreturn]] void ThrowFileError(const std::string& path, int code);

bool IsDirectory(const std::string& path);
bool IsFile(const std::string& path);

// The absolute path with no symbolic links or dots in it. Throws FileError.
std::string RealPath(const std::string& path);

// The names in a directory, sorted. Throws FileError.
std::vector<std::string> ListDirectory(const std::string& path);

// The contents of a small file whose size is not known ahead, as in /proc, if it can be read.
std::optional<std::string> ReadSystemFile(const std::string& path);

// The value of an environment variable, if it is set and not empty.
std::optional<std::string> EnvironmentVariable(const char* name);

}  // namespace vivace
