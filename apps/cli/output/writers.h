#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "output/result.h"

namespace vivace::cli {

// In all of these, an empty path is standard output.

// One JSON object, from each output's name to its nested lists.
std::unique_ptr<Writer> JsonWriter(const Signature& signature, const std::string& path);
// A .npy file of the only output, or a .npz archive of all.
std::unique_ptr<Writer> ArrayWriter(const Signature& signature, const std::string& path,
                                    bool archive);

// The writers below make records, in the format "table", "csv", "jsonl" or "json".

// A record for each row, with the outputs as they are.
std::unique_ptr<Writer> ValueWriter(const std::string& format, const std::string& path);
// A record for each of a row's `top` best classes.
std::unique_ptr<Writer> ClassWriter(std::vector<std::string> labels, int64_t top,
                                    const std::string& format, const std::string& path);
// A record for each confident detection. `roles` is from Inspector::DetectorOutputs.
std::unique_ptr<Writer> BoxWriter(std::map<std::string, int> roles, std::vector<std::string> labels,
                                  const OutputOptions& options, const std::string& format);

// The names of classes, by number: one on each line, or "NUMBER NAME" on each.
std::vector<std::string> ReadLabels(const std::string& path);

}  // namespace vivace::cli
