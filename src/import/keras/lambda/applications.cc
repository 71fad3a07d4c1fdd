#include "import/keras/lambda/applications.h"

#include <algorithm>

#include "graph/builder.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace::keras::lambda {

Value PreprocessInput(std::string_view family, Value images) {
  const auto is_any = [&](std::initializer_list<std::string_view> families) {
    return std::find(families.begin(), families.end(), family) != families.end();
  };
  // These models scale their input themselves.
  if (is_any({"convnext", "efficientnet", "efficientnet_v2", "mobilenet_v3", "regnet"}))
    return images;
  const Value x = IsFloat(images.dtype()) ? images : Cast(images, DType::kFloat32);
  if (is_any({"inception_resnet_v2", "inception_v3", "mobilenet", "mobilenet_v2", "nasnet",
              "resnet_v2", "xception"})) {
    return x / 127.5 - 1.0;
  }
  const auto channels = [&](double a, double b, double c) {
    return Cast(Literal(Tensor::Of<double>({3}, {a, b, c})), x.dtype());
  };
  if (is_any({"imagenet_utils", "resnet", "resnet50", "vgg16", "vgg19"})) {
    return Reverse(x, -1) - channels(103.939, 116.779, 123.68);
  }
  if (family == "densenet") {
    return (x / 255.0 - channels(0.485, 0.456, 0.406)) / channels(0.229, 0.224, 0.225);
  }
  Fail<UnsupportedError>("the preprocess_input of {} is not computed", Quote(family));
}

}  // namespace vivace::keras::lambda
