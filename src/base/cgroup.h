#pragma once

#include <string>
#include <vector>

namespace vivace {

// The folders whose settings for `controller`, such as "cpu", bind a process: those of its cgroups
// and of all above them. `membership` is the text of /proc/self/cgroup, and `root` is where cgroups
// are mounted.
std::vector<std::string> CgroupFolders(const std::string& membership, const std::string& root,
                                       const std::string& controller);

}  // namespace vivace
