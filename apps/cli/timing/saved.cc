#include "timing/saved.h"

#include "base/blob.h"
#include "base/fail.h"
#include "wording.h"

namespace vivace::cli {
namespace {
constexpr int64_t kVersion = 1;
}

Json Versioned(std::string_view format, const Json::Object& members) {
  Json::Object document = {{"format", JsonText(format)}, {"version", Json(kVersion)}};
  document.insert(document.end(), members.begin(), members.end());
  return Json(std::move(document));
}

Json ReadVersioned(const std::string& path, std::string_view format) {
  Json document = Json::Parse(Blob::OpenFile(path).ReadAll());
  if (!(document["format"] == format)) Fail<FormatError>("it is not a {} file", format);
  if (const int64_t version = document.At("version").AsInt(); version > kVersion) {
    Fail<UnsupportedError>("it is of version {}, and needs a newer vivace", version);
  }
  return document;
}

double ReadAmount(const Json& value) {
  const double amount = value.AsDouble();
  if (!(amount >= 0 && amount < 1e30)) Fail<FormatError>("{} cannot be a time or a count", amount);
  return amount;
}

}  // namespace vivace::cli
