#pragma once

#include <string>

#include "base/blob.h"
#include "graph/module.h"

namespace vivace {

// A model's source as bytes: what a pickle holds. Every later release must read what this writes.
//
//   "\x89VIVACE\n", uint32 version, text format, in version 2 text precision, uint64 number of
//   parts each part: text name, uint8 dtype, uint8 rank, int64 sizes, then the elements uint32
//   CRC-32 of all before it
//
// Numbers are little-endian. Text, and each element of a string tensor, is a uint64 length and
// bytes. A model with no precision is written as version 1, which more releases read.
std::string Serialize(const Source& source);

bool IsSerialized(const Blob& blob);
// Throws FormatError if it is damaged, and UnsupportedError if a later version wrote it.
Source Deserialize(const Blob& blob);

}  // namespace vivace
