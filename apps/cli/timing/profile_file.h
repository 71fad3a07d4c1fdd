#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/json.h"
#include "vivace/inspect.h"

namespace vivace::cli {

// What `profile` saves, as does Profile.save in Python.
struct ProfileFile {
  std::string model;
  std::vector<Step> steps;  // The first has depth 0, and each is at most one deeper than the last.

  Json ToJson() const;
  static bool Is(const std::string& path);           // Told by how the file starts.
  static ProfileFile Read(const std::string& path);  // Errors name the file.
};

}  // namespace vivace::cli
