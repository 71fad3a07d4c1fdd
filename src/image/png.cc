#include <png.h>

#include <cstdio>
#include <cstring>
#include <new>

#include "base/fail.h"
#include "image/decode.h"

namespace vivace {
namespace {

// libpng reports an error by a jump, so the functions that it may jump out of hold nothing that has
// a destructor.
class Decoder {
 public:
  explicit Decoder(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Stop, [](auto, auto) {})),
        info_(png_create_info_struct(png_)) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Shape ReadHeader(const DecodeOptions& options) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) Throw();
    png_set_read_fn(png_, this, Read);
    png_read_info(png_, info_);
    ConvertTo(options.channels, options.wide);
    passes_ = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    return {png_get_image_height(png_, info_), png_get_image_width(png_, info_),
            png_get_channels(png_, info_)};
  }

  void ReadRows(png_bytep out) {
    if (setjmp(png_jmpbuf(png_)) != 0) Throw();
    for (int pass = 0; pass < passes_; ++pass) {
      for (size_t y = 0; y < png_get_image_height(png_, info_); ++y) {
        png_read_row(png_, out + y * png_get_rowbytes(png_, info_), nullptr);
      }
    }
  }

 private:
  void ConvertTo(int channels, bool wide) {
    const int type = png_get_color_type(png_, info_);
    const bool transparent = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    if (channels == 0) {
      channels =
          type == PNG_COLOR_TYPE_PALETTE ? (transparent ? 4 : 3) : png_get_channels(png_, info_);
    }
    png_set_expand(png_);
    if (channels % 2 != 0) {
      png_set_strip_alpha(png_);
    } else if (!transparent && (type & PNG_COLOR_MASK_ALPHA) == 0) {
      png_set_add_alpha(png_, 0xffff, PNG_FILLER_AFTER);
    }
    const bool coloured = (type & PNG_COLOR_MASK_COLOR) != 0;
    if (channels >= 3 && !coloured) png_set_gray_to_rgb(png_);
    if (channels < 3 && coloured) png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    wide ? png_set_expand_16(png_) : png_set_strip_16(png_);
    png_set_swap(png_);
  }

  static void Read(png_structp png, png_bytep out, size_t size) {
    std::string_view& rest = static_cast<Decoder*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "it is cut short");
    std::memcpy(out, rest.data(), size);
    rest.remove_prefix(size);
  }

  static void Stop(png_structp png, const char* message) {
    auto& kept = static_cast<Decoder*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept, sizeof(kept), "%s", message);
    png_longjmp(png, 1);
  }

  [[noreturn]] void Throw() const {
    Fail<InputError>("the PNG file cannot be decoded: {}", std::string_view(message_));
  }

  char message_[200] = {};
  std::string_view rest_;
  png_structp png_;
  png_infop info_;
  int passes_ = 1;
};

}  // namespace

void DecodePng(std::string_view file, const DecodeOptions& options, PictureMemory memory) {
  Decoder decoder(file);
  decoder.ReadRows(reinterpret_cast<png_bytep>(memory(decoder.ReadHeader(options))));
}

}  // namespace vivace
