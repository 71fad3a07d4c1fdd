#include "server/rest/base64.h"

#include <algorithm>

#include "base/fail.h"
#include "text/base64.h"

namespace vivace::server {

std::string EncodeBase64(std::string_view bytes) {
  TextPool pool;
  TextWriter writer(pool);
  AppendBase64(bytes, true, writer);
  std::string text(writer.Finish());
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return text;
}

std::string DecodeBase64(std::string_view text) try {
  std::string for_urls(text);
  std::erase_if(for_urls, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  std::ranges::replace(for_urls, '+', '-');
  std::ranges::replace(for_urls, '/', '_');
  TextPool pool;
  TextWriter writer(pool);
  AppendFromBase64(for_urls, writer);
  return std::string(writer.Finish());
} catch (const InputError&) {
  Fail<InputError>("Unable to base64 decode {}", Quote(text));
}

}  // namespace vivace::server
