#include "timing/profile_file.h"

#include <algorithm>

#include "base/blob.h"
#include "base/fail.h"
#include "base/files.h"
#include "timing/saved.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr std::string_view kFormat = "vivace-profile";
constexpr int kMostDepth = 100;

Json StepJson(const Step& step) {
  return Json(Json::Object{{"layer", JsonText(step.layer)},
                           {"op", Json(step.op)},
                           {"kernel", Json(step.kernel)},
                           {"depth", Json(int64_t{step.depth})},
                           {"seconds", Json(step.seconds)},
                           {"multiply_adds", Json(step.multiply_adds)}});
}

}  // namespace

Json ProfileFile::ToJson() const {
  return Versioned(kFormat, {{"model", JsonText(model)}, {"steps", JsonList(steps, StepJson)}});
}

bool ProfileFile::Is(const std::string& path) {
  return IsFile(path) && Blob::OpenFile(path).Head(64).find(Quote(kFormat)) != std::string::npos;
}

ProfileFile ProfileFile::Read(const std::string& path) try {
  const Json json = ReadVersioned(path, kFormat);
  ProfileFile profile = {json.At("model").AsString()};
  for (const Json& step : json.At("steps").AsArray()) {
    const int64_t depth = step.At("depth").AsInt();
    const int deepest = profile.steps.empty() ? 0 : profile.steps.back().depth + 1;
    if (depth < 0 || depth > std::min(deepest, kMostDepth)) {
      Fail<FormatError>("step {} cannot have depth {}", profile.steps.size() + 1, depth);
    }
    profile.steps.push_back({step.At("layer").AsString(), step.At("op").AsString(),
                             step.At("kernel").AsString(), static_cast<int>(depth),
                             ReadAmount(step.At("seconds")), ReadAmount(step.At("multiply_adds"))});
  }
  return profile;
} catch (const Error&) {
  RethrowWithContext(path);
}

}  // namespace vivace::cli
