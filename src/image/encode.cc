#include "image/encode.h"

#include <algorithm>
#include <array>
#include <csetjmp>

// Each of these needs the one before.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
// clang-format on
#include <png.h>

#include "base/fail.h"

namespace vivace {
namespace {

// Both libraries report an error by a jump, so the functions that they may jump out of hold nothing
// that has a destructor.

class JpegEncoder {
 public:
  JpegEncoder() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { std::longjmp(Of(info).on_error_, 1); };
    sink_.init_destination = [](j_compress_ptr info) { Of(info).Keep(0); };
    sink_.empty_output_buffer = [](j_compress_ptr info) -> boolean {
      Of(info).Keep(kChunk);
      return TRUE;
    };
    sink_.term_destination = [](j_compress_ptr info) {
      Of(info).Keep(kChunk - info->dest->free_in_buffer);
    };
  }
  JpegEncoder(const JpegEncoder&) = delete;
  JpegEncoder& operator=(const JpegEncoder&) = delete;
  ~JpegEncoder() { jpeg_destroy_compress(&info_); }

  std::string& Encode(const TensorView& picture, const JpegOptions& options, std::string_view xmp) {
    if (setjmp(on_error_) != 0) {
      char message[JMSG_LENGTH_MAX];
      errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message);
      Fail<InputError>("the picture cannot be a JPEG file: {}", std::string_view(message));
    }
    jpeg_create_compress(&info_);
    info_.dest = &sink_;
    info_.image_height = picture.dim(0);
    info_.image_width = picture.dim(1);
    info_.input_components = static_cast<int>(picture.dim(2));
    info_.in_color_space = picture.dim(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info_);
    info_.optimize_coding = options.optimize_size ? TRUE : FALSE;
    info_.density_unit = options.density_per_cm ? 2 : 1;
    info_.X_density = options.x_density;
    info_.Y_density = options.y_density;
    jpeg_set_quality(&info_, options.quality, TRUE);
    if (options.progressive) jpeg_simple_progression(&info_);
    if (!options.halve_chroma) info_.comp_info->h_samp_factor = info_.comp_info->v_samp_factor = 1;
    jpeg_start_compress(&info_, TRUE);
    if (!xmp.empty())
      jpeg_write_marker(&info_, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()),
                        xmp.size());
    for (JSAMPROW row = picture.data<uint8_t>(); info_.next_scanline < info_.image_height;
         row += picture.dim(1) * picture.dim(2)) {
      jpeg_write_scanlines(&info_, &row, 1);
    }
    jpeg_finish_compress(&info_);
    return file_;
  }

 private:
  static constexpr size_t kChunk = 4096;

  template <typename Info>
  static JpegEncoder& Of(Info* info) {
    return *static_cast<JpegEncoder*>(info->client_data);
  }
  void Keep(size_t size) {
    file_.append(chunk_.begin(), chunk_.begin() + size);
    sink_.next_output_byte = chunk_.data();
    sink_.free_in_buffer = kChunk;
  }

  jpeg_compress_struct info_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_destination_mgr sink_ = {};
  std::jmp_buf on_error_ = {};
  std::array<JOCTET, kChunk> chunk_ = {};
  std::string file_;
};

bool WritePng(png_structp png, png_infop info, const TensorView& picture, int compression) {
  constexpr int kColors[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  const int bits = picture.dtype() == DType::kUInt16 ? 16 : 8;
  png_set_compression_level(png, compression);
  png_set_IHDR(png, info, picture.dim(1), picture.dim(0), bits, kColors[picture.dim(2) - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  const size_t row_size = picture.byte_size() / picture.dim(0);
  for (int64_t row = 0; row < picture.dim(0); ++row)
    png_write_row(png, reinterpret_cast<png_const_bytep>(picture.bytes() + row * row_size));
  png_write_end(png, nullptr);
  return true;
}

void CheckPicture(const TensorView& picture, bool channels_fit, std::string_view format) {
  if (!channels_fit || picture.size() == 0 || std::max(picture.dim(0), picture.dim(1)) > 1000000)
    Fail<InputError>("a picture of shape {} cannot be a {} file", picture.shape(), format);
}

}  // namespace

std::string EncodeJpeg(const TensorView& picture, const JpegOptions& options) {
  CheckPicture(picture, picture.dim(2) == 1 || picture.dim(2) == 3, "JPEG");
  if (options.quality < 0 || options.quality > 100)
    Fail<InputError>("a JPEG file's quality must be from 0 to 100");
  const std::string xmp =
      options.xmp.empty() ? "" : std::string("http://ns.adobe.com/xap/1.0/") + '\0' + options.xmp;
  return std::move(JpegEncoder().Encode(picture, options, xmp));
}

std::string EncodePng(const TensorView& picture, int compression) {
  CheckPicture(picture, picture.dim(2) <= 4, "PNG");
  const auto stop = [](png_structp png, png_const_charp /*message*/) { png_longjmp(png, 1); };
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, stop, nullptr);
  png_infop info = png_create_info_struct(png);
  std::string file;
  const auto append = [](png_structp to, png_bytep bytes, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(to))->append(bytes, bytes + size);
  };
  png_set_write_fn(png, &file, append, [](png_structp /*to*/) {});
  const bool written =
      info != nullptr && WritePng(png, info, picture, std::clamp(compression, -1, 9));
  png_destroy_write_struct(&png, &info);
  if (!written) Fail<InputError>("the picture cannot be a PNG file");
  return file;
}

}  // namespace vivace
