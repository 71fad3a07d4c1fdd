#include "formats/inflate.h"

#include <libdeflate.h>

#include <memory>
#include <new>

#include "base/fail.h"

namespace vivace {
namespace {

void Decompress(decltype(libdeflate_zlib_decompress)* function, std::string_view compressed,
                std::span<std::byte> out) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  if (function(state.get(), compressed.data(), compressed.size(), out.data(), out.size(),
               nullptr) != LIBDEFLATE_SUCCESS) {
    Fail<FormatError>("its compressed data is damaged");
  }
}

}  // namespace

void Inflate(std::string_view compressed, std::span<std::byte> out) {
  Decompress(libdeflate_deflate_decompress, compressed, out);
}

void InflateZlib(std::string_view compressed, std::span<std::byte> out) {
  Decompress(libdeflate_zlib_decompress, compressed, out);
}

void InflateGzip(std::string_view compressed, std::span<std::byte> out) {
  Decompress(libdeflate_gzip_decompress, compressed, out);
}

}  // namespace vivace
