#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/budget.h"
#include "server/models/servable.h"

namespace vivace::server {

// Gives a client its answer: a failure, or the encoded body. Called once, from any thread.
using Respond = std::function<void(const Status& status, std::string body)>;

inline constexpr char kTimedOutWaiting[] =
    "The timeout passed while the request waited for its turn.";

// One request to run a model.
struct Job {
  Api api = Api::kPredict;
  Protocol protocol = Protocol::kRest;
  Clock::time_point deadline = Clock::time_point::max();  // A call is stopped in mid-run then.
  Respond respond;
  const std::atomic<bool>* abandoned =
      nullptr;  // Set once the client has gone. Valid until `respond`.
  Clock::time_point arrival = Clock::now();

  std::shared_ptr<const Servable> servable;
  const Method* method = nullptr;
  std::vector<Tensor> inputs;
  Budget::Share share;  // For the inputs.
  std::function<std::string(const Job& job, std::span<const Tensor> outputs)> encode;

  bool IsAbandoned() const { return abandoned != nullptr && *abandoned; }

  // Each of these responds.
  void Run() const;
  void Finish(std::span<const Tensor> outputs) const;
  void Fail(const Status& status) const;
};

// The rows that a job brings to a batch, or 0 if it cannot be in one.
int64_t BatchRows(const Job& job);
// Whether two such jobs call one method, on shapes that differ in their rows alone.
bool CanShareBatch(const Job& a, const Job& b);
// Runs one job, or several as a batch, and responds to none. Gives nothing if the call fails or is
// stopped, or if a batch's outputs do not have a row for each row that went in.
std::optional<std::vector<Tensor>> TryBatch(std::span<const Job> jobs, Clock::time_point deadline);
// Responds to each with its part of those outputs.
void FinishBatch(std::span<const Job> jobs, std::span<const Tensor> outputs);
// Responds to each. If the batch fails, its jobs run one by one, so that only the guilty fail.
void RunBatch(std::span<const Job> jobs);

}  // namespace vivace::server
