#pragma once

#include <string>
#include <string_view>

namespace vivace::server {

// Base 64 in the standard alphabet. Decoding passes over line breaks, and throws InputError.
std::string EncodeBase64(std::string_view bytes);
std::string DecodeBase64(std::string_view text);

}  // namespace vivace::server
