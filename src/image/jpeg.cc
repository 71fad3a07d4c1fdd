#include <algorithm>
#include <csetjmp>

// Each of these needs the one before.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/fail.h"
#include "base/limits.h"
#include "image/decode.h"

namespace vivace {
namespace {

// libjpeg reports an error by a jump, so the functions that it may jump out of hold nothing that
// has a destructor.
class Decoder {
 public:
  Decoder() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = Stop;
    errors_.emit_message = [](j_common_ptr info, int /*level*/) {
      if (info->err->msg_code == JWRN_JPEG_EOF) Stop(info);  // libjpeg would fill the rest in grey.
    };
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&info_); }

  Shape ReadHeader(std::string_view file, const DecodeOptions& options) {
    if (setjmp(on_error_) != 0) Throw();
    jpeg_create_decompress(&info_);
    jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&info_, TRUE);
    const bool grey = (options.channels > 0 ? options.channels : info_.num_components) == 1;
    info_.out_color_space = grey ? JCS_GRAYSCALE : info_.num_components == 4 ? JCS_CMYK : JCS_RGB;
    ink_rounding_ = options.round_inks ? 127 : 0;
    info_.scale_num = 1;
    info_.scale_denom = options.shrink;
    info_.do_fancy_upsampling = options.fancy_upscaling ? TRUE : FALSE;
    info_.dct_method = options.accurate ? JDCT_ISLOW : JDCT_IFAST;
    jpeg_calc_output_dimensions(&info_);
    const int64_t rows = info_.output_height;
    const int64_t columns = info_.output_width;
    window_ = options.window.value_or(std::array<int64_t, 4>{0, 0, rows, columns});
    const auto [top, left, height, width] = window_;
    if (std::min(top, left) < 0 || std::min(height, width) < 1 || height > rows - top ||
        width > columns - left) {
      Fail<InputError>("a part of {} by {} at ({}, {}) does not lie within a picture of {} by {}",
                       height, width, top, left, rows, columns);
    }
    CheckUnpackedSize(rows * columns);  // All of it may be decoded on the way.
    return {height, width, grey ? 1 : 3};
  }

  void ReadRows(JSAMPROW out) {
    if (setjmp(on_error_) != 0) Throw();
    jpeg_start_decompress(&info_);
    const auto [top, left, height, width] = window_;
    // This moves `first` back to the start of a block.
    auto first = static_cast<JDIMENSION>(left);
    auto count = static_cast<JDIMENSION>(width);
    jpeg_crop_scanline(&info_, &first, &count);
    const bool inks = info_.out_color_space == JCS_CMYK;
    const bool direct = !inks && count == width;
    JSAMPARRAY spare =
        info_.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&info_), JPOOL_IMAGE, count * 4, 1);
    const JSAMPLE* wanted = *spare + (left - first) * info_.output_components;
    while (info_.output_scanline < top) jpeg_read_scanlines(&info_, spare, 1);
    const int64_t row_size = width * (inks ? 3 : info_.output_components);
    for (JSAMPROW row = out; info_.output_scanline < top + height; row += row_size) {
      jpeg_read_scanlines(&info_, direct ? &row : spare, 1);
      if (inks) InksToRgb(wanted, width, row);
      if (!inks && !direct) std::copy_n(wanted, row_size, row);
    }
  }

 private:
  [[noreturn]] static void Stop(j_common_ptr info) {
    std::longjmp(static_cast<Decoder*>(info->client_data)->on_error_, 1);
  }

  [[noreturn]] void Throw() {
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message);
    Fail<InputError>("the JPEG file cannot be decoded: {}", std::string_view(message));
  }

  // Adobe's programs store the inks inverted.
  void InksToRgb(const JSAMPLE* inks, int64_t width, JSAMPROW out) const {
    const int flip = info_.saw_Adobe_marker != 0 ? 0 : 255;
    for (int64_t x = 0; x < width; ++x, inks += 4) {
      for (int c = 0; c < 3; ++c)
        *out++ = ((inks[c] ^ flip) * (inks[3] ^ flip) + ink_rounding_) / 255;
    }
  }

  jpeg_decompress_struct info_ = {};
  jpeg_error_mgr errors_ = {};
  std::jmp_buf on_error_ = {};
  std::array<int64_t, 4> window_ = {};
  int ink_rounding_ = 0;
};

}  // namespace

void DecodeJpeg(std::string_view file, const DecodeOptions& options, PictureMemory memory) {
  if (options.channels % 2 == 0 && options.channels > 0) {
    Fail<InputError>("a JPEG file cannot be decoded to {} channels", options.channels);
  }
  Decoder decoder;
  decoder.ReadRows(reinterpret_cast<JSAMPROW>(memory(decoder.ReadHeader(file, options))));
}

}  // namespace vivace
