#include "server/job.h"

#include <algorithm>

#include "base/memory.h"
#include "vivace/watch.h"

namespace vivace::server {
namespace {

void Answer(const Job& job, const Status& status, std::string body) {
  Metrics& metrics = job.servable ? job.servable->metrics() : Metrics::Of("");
  metrics.CountRequest(job.api, job.protocol, status.code, Clock::now() - job.arrival);
  job.respond(status, std::move(body));
}

std::vector<Tensor> RunAndCount(const Job& job, std::span<const Tensor> inputs,
                                Clock::time_point deadline) {
  const Clock::time_point start = Clock::now();
  const Watch watch(deadline - start);
  std::vector<Tensor> outputs = job.servable->Run(*job.method, inputs);
  job.servable->metrics().CountRun(job.api, Clock::now() - start);
  return outputs;
}

// Its strings are views of the jobs' own.
Tensor Joined(std::span<const Job> jobs, size_t input, int64_t rows) {
  Shape shape = jobs[0].inputs[input].shape();
  shape[0] = rows;
  const Tensor joined = Tensor::Uninitialized(jobs[0].inputs[input].dtype(), shape);
  std::byte* next = joined.bytes();
  for (const Job& job : jobs) {
    const Tensor& part = job.inputs[input];
    CopyBytes(part.bytes(), part.byte_size(), next);
    next += part.byte_size();
  }
  return joined;
}

Tensor RowsOf(const Tensor& tensor, int64_t first, int64_t count) {
  Shape shape = tensor.shape();
  shape[0] = count;
  const size_t row_bytes = tensor.byte_size() / tensor.dim(0);
  return {TensorView(tensor.dtype(), shape, tensor.bytes() + first * row_bytes), tensor.owner()};
}

// Nothing if the batch fails, or if an output does not have a row for each row that went in.
std::vector<Tensor> OutputsOfBatch(std::span<const Job> jobs) try {
  int64_t rows = 0;
  for (const Job& job : jobs) rows += BatchRows(job);
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < jobs[0].inputs.size(); ++i) inputs.push_back(Joined(jobs, i, rows));
  const Clock::time_point deadline = std::ranges::max_element(jobs, {}, &Job::deadline)->deadline;
  std::vector<Tensor> outputs = RunAndCount(jobs[0], inputs, deadline);
  const auto has_rows = [&](const Tensor& t) { return t.rank() > 0 && t.dim(0) == rows; };
  if (!std::ranges::all_of(outputs, has_rows)) outputs.clear();
  return outputs;
} catch (const std::exception&) {
  return {};
}

}  // namespace

void Job::Run() const {
  const Clock::time_point start = Clock::now();
  Status status;
  std::string body;
  try {
    body = encode(*this, RunAndCount(*this, inputs, deadline));
    method->pace.Record(inputs, Clock::now() - start);
  } catch (const std::exception&) {
    status = CurrentStatus();
  }
  Answer(*this, status, std::move(body));
}

void Job::Finish(std::span<const Tensor> outputs) const {
  Status status;
  std::string body;
  try {
    body = encode(*this, outputs);
  } catch (const std::exception&) {
    status = CurrentStatus();
  }
  Answer(*this, status, std::move(body));
}

void Job::Fail(const Status& status) const { Answer(*this, status, {}); }

int64_t BatchRows(const Job& job) {
  const Signature& signature = *job.method->signature;
  const bool ragged = signature.inputs.size() != job.method->flat_inputs.size() ||
                      signature.outputs.size() != job.method->flat_outputs.size();
  if (ragged || job.inputs.empty() || job.inputs[0].rank() == 0) return 0;
  const int64_t rows = job.inputs[0].dim(0);
  const auto has_rows = [&](const Tensor& t) { return t.rank() > 0 && t.dim(0) == rows; };
  return std::ranges::all_of(job.inputs, has_rows) ? rows : 0;
}

bool CanShareBatch(const Job& a, const Job& b) {
  return a.method == b.method &&
         std::ranges::equal(a.inputs, b.inputs, [](const Tensor& x, const Tensor& y) {
           return x.dtype() == y.dtype() && x.shape().From(1) == y.shape().From(1);
         });
}

void RunBatch(std::span<const Job> jobs) {
  std::vector<Tensor> outputs;
  if (jobs.size() > 1) {
    const Clock::time_point start = Clock::now();
    outputs = OutputsOfBatch(jobs);
    jobs[0].method->pace.Record(jobs[0].inputs, (Clock::now() - start) / std::ssize(jobs));
  }
  std::vector<Tensor> own;
  int64_t first = 0;
  for (const Job& job : jobs) {
    if (outputs.empty()) {
      job.Run();
      continue;
    }
    const int64_t rows = BatchRows(job);
    own.clear();
    for (const Tensor& output : outputs) own.push_back(RowsOf(output, first, rows));
    job.Finish(own);
    first += rows;
  }
}

}  // namespace vivace::server
