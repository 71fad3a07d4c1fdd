#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/job.h"

namespace vivace::server {

// Classify and regress, whose input is a list of tf.train.Example. These throw StatusError.

// Sets the method and the input of a job that has its api and its servable.
void PrepareExamples(Job& job, std::string_view signature, std::vector<std::string> examples,
                     std::string_view context, const Options& options);

struct ScoredClass {
  std::string_view label;  // A view into the outputs.
  float score = 0;
};

// The result for each example.
std::vector<std::vector<ScoredClass>> ClassesOf(const Job& job, std::span<const Tensor> outputs);
std::span<const float> RegressionsOf(const Job& job, std::span<const Tensor> outputs);

}  // namespace vivace::server
