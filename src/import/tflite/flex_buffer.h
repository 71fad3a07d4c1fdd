#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <flatbuffers/flexbuffers.h>

#include "base/fail.h"

namespace vivace::tflite {

// A verified and aligned copy of a FlexBuffer.
class FlexBuffer {
 public:
  // `what` names the bytes in the FormatError.
  FlexBuffer(std::string_view stored, std::string_view what) : bytes_(stored.size() + 1) {
    stored.copy(reinterpret_cast<char*>(bytes_.data()), stored.size());
    std::vector<uint8_t> visited;
    if (stored.empty() || !flexbuffers::VerifyBuffer(bytes_.data(), stored.size(), &visited)) {
      Fail<FormatError>("{} are damaged", what);
    }
  }

  flexbuffers::Reference root() const {
    return flexbuffers::GetRoot(bytes_.data(), bytes_.size() - 1);
  }

 private:
  // With a further zero, since the verifier does not check that keys and strings end in one.
  std::vector<uint8_t> bytes_;
};

}  // namespace vivace::tflite
