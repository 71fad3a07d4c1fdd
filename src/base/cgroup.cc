#include "base/cgroup.h"

#include <sstream>

namespace vivace {

std::vector<std::string> CgroupFolders(const std::string& membership, const std::string& root,
                                       const std::string& controller) {
  const std::string listed = "," + controller + ",";
  const std::string own_mount = root + "/" + controller;
  std::vector<std::string> folders;
  std::istringstream lines(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(listed) == std::string::npos) continue;
    while (true) {
      folders.push_back((unified ? root : own_mount) + path);
      const size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.resize(slash);
    }
  }
  return folders;
}

}  // namespace vivace
