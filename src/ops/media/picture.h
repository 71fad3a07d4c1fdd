#pragma once

#include "graph/graph.h"
#include "image/decode.h"
#include "image/encode.h"

namespace vivace {

// One string that holds a JPEG, PNG, BMP, GIF or WebP file, as (height, width, channels) of uint8,
// uint16, or float32 from 0 to 1. The dtype decides `options.wide`, and `window`, if given, is
// four integers for `options.window`.
Value DecodeImage(Value file, DType dtype, const DecodeOptions& options, Value window = {});

// A string for a picture of shape (height, width, channels). `quality`, an integer scalar, takes
// the place of that in `options`. For PNG there may be further axes before those, which the result
// has.
Value EncodeAsJpeg(Value picture, Value quality, JpegOptions options);
Value EncodeAsPng(Value pictures, int compression);

// Samples float32 pictures of shape (batch, height, width, channels) as TensorFlow's CropAndResize.
// Each row of `boxes` is two corners (y, x, y, x), from 0 to 1 between the centres of the outermost
// pixels, in the picture that `sources` names. `size` is the height and width of each crop. A
// sample that falls outside is `outside`.
Value CropAndResize(Value pictures, Value boxes, Value sources, Value size, bool nearest,
                    float outside);

}  // namespace vivace
