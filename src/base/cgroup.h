#pragma once

#include <string>
#include <vector>

namespace vivace {

// The cgroups of a process, of version 1 or 2, and where they are mounted.
struct Cgroups {
  static Cgroups OfThisProcess();

  // The folders whose settings for `controller`, such as "cpu", bind the process: those of its
  // cgroups, and of all above them that a mount shows.
  std::vector<std::string> Folders(const std::string& controller) const;

  std::string membership;  // The text of /proc/self/cgroup.
  std::string mounts;      // That of /proc/self/mountinfo.
};

}  // namespace vivace
