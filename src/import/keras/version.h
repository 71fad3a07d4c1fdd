#pragma once

#include <string_view>

namespace vivace::keras {

// The Keras that wrote a file. Where generations differ, a model computes what its writer did.
struct Version {
  // From text such as "3.9.2" or "2.2.4-tf". Throws FormatError, and UnsupportedError for Keras 0.
  static Version Parse(std::string_view text);

  bool AtLeast(int generation, int release = 0) const {
    return major > generation || (major == generation && minor >= release);
  }

  // Keras 3.0 to 3.3 pass no mask on from a layer that is called on a list.
  bool DropsMasksOfLists() const { return AtLeast(3) && !AtLeast(3, 4); }

  int major = 0;
  int minor = 0;
  int patch = 0;
  // The Keras of up to 2.3 that was not part of TensorFlow, and could run on Theano.
  bool standalone = false;
  bool theano = false;
  // Keras 3.16.0, whose recurrent layers and TimeDistributed use a mask but do not pass it on.
  bool drops_sequence_masks = false;
};

}  // namespace vivace::keras
