#pragma once

#include <string_view>

#include "server/job.h"

namespace vivace::server {

// These fill in the method, inputs and encoder of a job that has its servable, from the JSON body
// of a request. They throw StatusError.
void DecodeJsonPredict(std::string_view body, Job& job);
void DecodeJsonExamples(std::string_view body, Job& job, const Options& options);

}  // namespace vivace::server
