#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "ops/forest/forest.h"

namespace vivace::tensorflow {

// A model of Yggdrasil Decision Forests, which TensorFlow Decision Forests saves among the assets.
struct ForestModel {
  // What turns the sums of the leaves into the answer.
  enum Link : uint8_t { kIdentity, kSigmoid, kSoftmax, kExp };

  std::shared_ptr<const Forest> forest;
  std::vector<float> bias;  // One for each of the forest's sums.
  Link link = kIdentity;
  std::vector<std::string> labels;  // Of the columns of the answer.
};

// `read(name)` gives a file of the model, such as "header.pb". Throws FormatError or
// UnsupportedError.
ForestModel ReadForest(FunctionRef<std::string_view(const std::string& name)> read);

}  // namespace vivace::tensorflow
