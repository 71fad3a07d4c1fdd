#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/hdf5/header.h"
#include "vivace/tensor.h"

// The named things that belong to an object: its links and its attributes.
namespace vivace::hdf5 {

// The address of each member of a group. A link that is not a hard link has kNoAddress.
using Links = std::map<std::string, uint64_t, std::less<>>;
Links ReadLinks(const File& file, const Header& header);

std::optional<Tensor> ReadAttribute(const File& file, const Header& header, std::string_view name);

}  // namespace vivace::hdf5
