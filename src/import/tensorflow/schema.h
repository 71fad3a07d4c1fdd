#pragma once

#include "formats/text_proto.h"

namespace vivace::tensorflow {

// The fields that are read of graphs that are written as text or JSON. A TensorProto also takes
// "raw_content", which is its tensor_content as plain bytes, and "raw_strings" likewise.
const std::vector<TextField>& GraphDefFields();
const std::vector<TextField>& SavedModelFields();

}  // namespace vivace::tensorflow
