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
  if (version.major != 2 && version.major != 3) {
    Fail<UnsupportedError>("it was written by Keras {}, and only Keras 2 and 3 are read", text);
  }
  version.standalone = !version.AtLeast(2, 4) && !text.ends_with("-tf");
  version.drops_sequence_masks = text == "3.16.0";
  return version;
}

}  // namespace vivace::keras
