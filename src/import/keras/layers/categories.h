#pragma once

#include "import/keras/layer.h"

// What the preprocessing layers share that turn their input into the ids of categories.
namespace vivace::keras {

enum class OutputMode : uint8_t { kInt, kOneHot, kMultiHot, kCount, kTfIdf };

// The option output_mode. Throws UnsupportedError for one that is not known.
OutputMode ModeOf(const Layer& layer);

// The layer's dtype, if that is an integer type. Else `usual` in mode int, and its float type in
// the others.
DType OutputTypeOf(const Layer& layer, DType usual = DType::kInt64);

// `ids`, dense or ragged, in the layer's output mode. An id of `depth` or more is not counted. Mode
// tf_idf gives the counts. A sparse output is given as the dense tensor that it stands for.
KerasTensor Encode(const Layer& layer, const KerasTensor& ids, int64_t depth, DType dtype,
                   Value count_weights = {});

// For layers to which an element that is absent is not a zero.
void RefuseSparse(const KerasTensor& tensor);

// The layer's only input, without its mask.
KerasTensor UnmaskedInput(const Arguments& arguments);

// The int64 bucket of each string, or of each integer's digits. `salt` is None, an integer or two.
Value BucketOf(Value x, int64_t buckets, const Object& salt);

}  // namespace vivace::keras
