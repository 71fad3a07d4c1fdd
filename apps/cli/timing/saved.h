#pragma once

#include <string>
#include <string_view>

#include "formats/json.h"

namespace vivace::cli {

// A saved result starts with its "format" and "version". Every release reads all earlier versions.
// New members need no new version, as readers pass over those that they do not know.

// A document of the current version, with these members.
Json Versioned(std::string_view format, const Json::Object& members);

// Throws FormatError if the file is of another format, and UnsupportedError if it is too new.
Json ReadVersioned(const std::string& path, std::string_view format);

// A number that is finite and not negative. Throws FormatError for anything else.
double ReadAmount(const Json& value);

}  // namespace vivace::cli
