#include "import/keras/version.h"

#include <charconv>

#include "base/fail.h"

namespace vivace::keras {

Version Version::Parse(std::string_view text) {
  Version version;
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, version.major).ptr;
  if (dot == end || *dot != '.' || std::from_chars(dot + 1, end, version.minor).ec != std::errc()) {
    Fail<FormatError>("{} is not a version of Keras", Quote(text));
  }
  if (const size_t second = text.find('.', dot - text.data() + 1); second != text.npos) {
    std::from_chars(text.data() + second + 1, end, version.patch);
  }
  if (version.major < 1 || version.major > 3) {
    Fail<UnsupportedError>("it was written by Keras {}, and only Keras 1 to 3 are read", text);
  }
  version.standalone = !version.AtLeast(2, 4) && !text.ends_with("-tf");
  version.drops_sequence_masks = text == "3.16.0";
  return version;
}

}  // namespace vivace::keras
