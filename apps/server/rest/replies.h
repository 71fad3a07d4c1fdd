#pragma once

#include <span>
#include <string>

#include "server/job.h"

namespace vivace::server {

// The JSON replies to predict, in its two forms, and to classify and regress. They throw
// StatusError for outputs that do not suit the form.
std::string RowsJson(const Job& job, std::span<const Tensor> outputs);
std::string ColumnsJson(const Job& job, std::span<const Tensor> outputs);
std::string ClassesJson(const Job& job, std::span<const Tensor> outputs);
std::string RegressionsJson(const Job& job, std::span<const Tensor> outputs);

}  // namespace vivace::server
