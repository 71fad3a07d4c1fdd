// The tokenizer, and pictures.

#include "c/boundary.h"
#include "image/pixels.h"
#include "vivace/tokenizer.h"

struct vivace_tokenizer {
  vivace::Tokenizer tokenizer;
};

using namespace vivace::c;  // NOLINT(google-build-using-namespace)

vivace_status vivace_tokenizer_load(const char* path, vivace_tokenizer** tokenizer) {
  return Guard([&] {
    Required(tokenizer, "tokenizer") = nullptr;
    *tokenizer = new vivace_tokenizer{vivace::Tokenizer::Load(&Required(path, "path"))};
  });
}

vivace_status vivace_tokenizer_load_bytes(const void* bytes, size_t size,
                                          vivace_tokenizer** tokenizer) {
  return Guard([&] {
    Required(tokenizer, "tokenizer") = nullptr;
    *tokenizer = new vivace_tokenizer{vivace::Tokenizer::FromBytes(BytesAt(bytes, size, "bytes"))};
  });
}

void vivace_tokenizer_free(vivace_tokenizer* tokenizer) { delete tokenizer; }

vivace_status vivace_tokenizer_encode(const vivace_tokenizer* tokenizer, const char* text,
                                      size_t size, int32_t* ids, size_t capacity, size_t* count) {
  return Guard([&] {
    vivace::Sequence sequence;
    Required(tokenizer, "tokenizer").tokenizer.AppendText(BytesAt(text, size, "text"), sequence);
    Required(count, "count") = sequence.size();
    if (capacity > 0)
      std::copy_n(sequence.begin(), std::min(capacity, sequence.size()), &Required(ids, "ids"));
  });
}

vivace_status vivace_tokenizer_encode_padded(const vivace_tokenizer* tokenizer, const char* text,
                                             size_t size, int32_t padding, int32_t truncating,
                                             int32_t* ids, size_t length) {
  return Guard([&] {
    const auto end = [](int32_t side) {
      return static_cast<vivace::Padding::End>(CheckedPlace(side, VIVACE_POST + 1, "side"));
    };
    vivace::Sequence sequence;
    Required(tokenizer, "tokenizer").tokenizer.AppendText(BytesAt(text, size, "text"), sequence);
    const vivace::Tensor row = vivace::PadSequences(
        {&sequence, 1}, {static_cast<int64_t>(length), end(padding), end(truncating)});
    if (length > 0) std::copy_n(row.data<int32_t>(), length, &Required(ids, "ids"));
  });
}

vivace_status vivace_frame_to_tensor(const vivace_frame* frame, float scale, float offset,
                                     const vivace_tensor* target) {
  return Guard([&] {
    const vivace_frame given = ReadStruct(frame, "frame");
    CheckedPlace(given.format, VIVACE_BGRA + 1, "pixel format");
    const int channels = given.format >= VIVACE_RGBA ? 4 : 3;
    const std::string_view bytes = BytesAt(given.pixels, given.byte_size, "pixels");
    const vivace::Pixels pixels = {
        .bytes = {given.pixels, bytes.size()},
        .width = given.width,
        .height = given.height,
        .stride =
            given.stride > 0 ? static_cast<int64_t>(given.stride) : int64_t{given.width} * channels,
        .channels = channels,
        .blue_first = given.format == VIVACE_BGR || given.format == VIVACE_BGRA};
    std::vector<std::string_view> strings;
    WritePixels(pixels, scale, offset, ViewOf(target, strings));
  });
}
