#include <csetjmp>

// Each of these needs the one before.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/fail.h"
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
    info_.scale_num = 1;
    info_.scale_denom = options.shrink;
    info_.do_fancy_upsampling = options.fancy_upscaling ? TRUE : FALSE;
    info_.dct_method = options.accurate ? JDCT_ISLOW : JDCT_IFAST;
    jpeg_calc_output_dimensions(&info_);
    return {info_.output_height, info_.output_width, grey ? 1 : 3};
  }

  void ReadRows(JSAMPROW out) {
    if (setjmp(on_error_) != 0) Throw();
    jpeg_start_decompress(&info_);
    const bool inks = info_.out_color_space == JCS_CMYK;
    JSAMPARRAY spare = info_.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&info_), JPOOL_IMAGE,
                                               info_.output_width * 4, 1);
    const size_t row_size = size_t{info_.output_width} * (inks ? 3 : info_.output_components);
    for (JSAMPROW row = out; info_.output_scanline < info_.output_height; row += row_size) {
      jpeg_read_scanlines(&info_, inks ? spare : &row, 1);
      if (inks) InksToRgb(*spare, row);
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
  void InksToRgb(const JSAMPLE* inks, JSAMPROW out) const {
    const int flip = info_.saw_Adobe_marker != 0 ? 0 : 255;
    for (JDIMENSION x = 0; x < info_.output_width; ++x, inks += 4) {
      for (int c = 0; c < 3; ++c) *out++ = (inks[c] ^ flip) * (inks[3] ^ flip) / 255;
    }
  }

  jpeg_decompress_struct info_ = {};
  jpeg_error_mgr errors_ = {};
  std::jmp_buf on_error_ = {};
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
