#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "import/keras/object.h"
#include "import/keras/version.h"

// What the names in a Lambda's code stand for. The file holds no globals, so each is taken in its
// usual meaning. A path is a dotted name, such as "tf.math.log". These throw UnsupportedError,
// naming what they do not know.
namespace vivace::keras::lambda {

// The path of a global or of an imported module.
std::string PathOfGlobal(std::string_view name);
std::string PathOfModule(std::string_view module);
// The path of a function that a module inside Keras or TensorFlow defines, if that is such a
// module.
std::optional<std::string> PathOfLibraryFunction(std::string_view module, std::string_view name);

Object ValueAt(std::string_view path);  // Such as tf.float32 or np.pi.
Object CallAt(std::string_view path, const Arguments& arguments, const Version& version);

// Such as x.shape, and x.get_shape().
Object AttributeOf(const Object& owner, std::string_view name, const Version& version);
Object CallMethod(const Object& owner, std::string_view name, const Arguments& arguments,
                  const Version& version);

}  // namespace vivace::keras::lambda
