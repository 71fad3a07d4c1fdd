#include "base/cgroup.h"

#include <charconv>
#include <optional>
#include <sstream>

#include "base/files.h"

namespace vivace {
namespace {

struct Mount {
  std::string root;   // The cgroup that it shows.
  std::string point;  // The folder where it does so.
  bool unified = false;
};

bool Lists(const std::string& list, const std::string& name) {
  return ("," + list + ",").find("," + name + ",") != std::string::npos;
}

// With no slash at the end, so that the root is empty.
std::string Trimmed(const std::string& path) { return path == "/" ? "" : path; }

// mountinfo writes white space and backslashes in octal, as \040.
std::string Unescaped(std::string path) {
  for (size_t at = 0; at + 3 < path.size(); ++at) {
    const char* digits = path.data() + at + 1;
    unsigned char code = 0;
    if (path[at] == '\\' && std::from_chars(digits, digits + 3, code, 8).ptr == digits + 3)
      path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

// A line is "ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS", in which SOURCE
// may be empty.
std::vector<Mount> MountsOf(const std::string& mountinfo, const std::string& controller) {
  std::vector<Mount> mounts;
  std::istringstream lines(mountinfo);
  for (std::string line; std::getline(lines, line);) {
    const bool unified = line.find(" - cgroup2 ") != std::string::npos;
    if (!unified && (line.find(" - cgroup ") == std::string::npos ||
                     !Lists(line.substr(line.rfind(' ') + 1), controller))) {
      continue;
    }
    std::string skipped;
    std::string root;
    std::string point;
    std::istringstream(line) >> skipped >> skipped >> skipped >> root >> point;
    mounts.push_back({Trimmed(Unescaped(root)), Unescaped(point), unified});
  }
  return mounts;
}

// The rest of `path`, if it is `root` or below. In a cgroup namespace, either may start with "/..".
std::optional<std::string> Below(const std::string& root, const std::string& path) {
  if (!(path + "/").starts_with(root + "/")) return std::nullopt;
  std::string rest = path.substr(root.size());
  if ((rest + "/").starts_with("/../")) return std::nullopt;
  return rest;
}

}  // namespace

Cgroups Cgroups::OfThisProcess() {
  return {ReadSystemFile("/proc/self/cgroup").value_or(""),
          ReadSystemFile("/proc/self/mountinfo").value_or("")};
}

std::vector<std::string> Cgroups::Folders(const std::string& controller) const {
  const std::vector<Mount> candidates = MountsOf(mounts, controller);
  std::vector<std::string> folders;
  std::istringstream lines(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    const bool unified = controllers.empty();
    if (!unified && !Lists(controllers, controller)) continue;
    for (const Mount& mount : candidates) {
      std::optional<std::string> rest = Below(mount.root, Trimmed(path));
      if (mount.unified != unified || !rest) continue;
      for (; rest->starts_with('/'); rest->resize(rest->rfind('/')))
        folders.push_back(mount.point + *rest);
      folders.push_back(mount.point);
    }
  }
  return folders;
}

}  // namespace vivace
