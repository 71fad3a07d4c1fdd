#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/budget.h"
#include "server/models/servable.h"

namespace vivace::server {

// Gives a client its answer: a failure, or the encoded body. Called once, from any thread.
using Respond = std::function<void(const Status& status, std::string body)>;

// One request to run a model.
struct Job {
  Api api = Api::kPredict;
  Protocol protocol = Protocol::kRest;
  Clock::time_point deadline = Clock::time_point::max();  // A call is stopped in mid-run then.
  Respond respond;
  Clock::time_point arrival = Clock::now();

  std::shared_ptr<const Servable> servable;
  const Method* method = nullptr;
  std::vector<Tensor> inputs;
  Budget::Share share;  // For the inputs.
  std::function<std::string(const Job& job, std::span<const Tensor> outputs)> encode;

  // Each of these responds.
  void Run() const;
  void Finish(std::span<const Tensor> outputs) const;
  void Fail(const Status& status) const;
};

// The rows that a job brings to a batch, or 0 if it cannot be in one.
int64_t BatchRows(const Job& job);
// Whether two such jobs call one method, on shapes that differ in their rows alone.
bool CanShareBatch(const Job& a, const Job& b);
// Responds to each. If the batch fails, its jobs run one by one, so that only the guilty fail.
void RunBatch(std::span<const Job> jobs);

}  // namespace vivace::server
