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

// Stops at the deadline, or once all the jobs are abandoned.
std::vector<Tensor> RunAndCount(std::span<const Job> jobs, std::span<const Tensor> inputs,
                                Clock::time_point deadline) {
  const Job& job = jobs[0];
  const Clock::time_point start = Clock::now();
  if (deadline <= start) Refuse(Code::kDeadlineExceeded, "{}", kTimedOutWaiting);
  const Watch watch(deadline - start,
                    [jobs] { return std::ranges::all_of(jobs, &Job::IsAbandoned); });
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

}  // namespace

void Job::Run() const {
  const Clock::time_point start = Clock::now();
  std::string body;
  const Status status = StatusOf([&] {
    body = encode(*this, RunAndCount({this, 1}, inputs, deadline));
    method->pace.Record(inputs, Clock::now() - start);
  });
  Answer(*this, status, std::move(body));
}

void Job::Finish(std::span<const Tensor> outputs) const {
  std::string body;
  const Status status = StatusOf([&] { body = encode(*this, outputs); });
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

std::optional<std::vector<Tensor>> TryBatch(std::span<const Job> jobs,
                                            Clock::time_point deadline) try {
  if (jobs.size() == 1) return RunAndCount(jobs, jobs[0].inputs, deadline);
  int64_t rows = 0;
  for (const Job& job : jobs) rows += BatchRows(job);
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < jobs[0].inputs.size(); ++i) inputs.push_back(Joined(jobs, i, rows));
  std::vector<Tensor> outputs = RunAndCount(jobs, inputs, deadline);
  const auto has_rows = [&](const Tensor& t) { return t.rank() > 0 && t.dim(0) == rows; };
  if (!std::ranges::all_of(outputs, has_rows)) return std::nullopt;
  return outputs;
} catch (const std::exception&) {
  return std::nullopt;
}

void FinishBatch(std::span<const Job> jobs, std::span<const Tensor> outputs) {
  if (jobs.size() == 1) return jobs[0].Finish(outputs);
  std::vector<Tensor> own;
  int64_t first = 0;
  for (const Job& job : jobs) {
    const int64_t rows = BatchRows(job);
    own.clear();
    for (const Tensor& output : outputs) own.push_back(RowsOf(output, first, rows));
    job.Finish(own);
    first += rows;
  }
}

void RunBatch(std::span<const Job> jobs) {
  if (jobs.size() > 1) {
    const Clock::time_point start = Clock::now();
    if (const auto outputs =
            TryBatch(jobs, std::ranges::max_element(jobs, {}, &Job::deadline)->deadline)) {
      FinishBatch(jobs, *outputs);
      jobs[0].method->pace.Record(jobs[0].inputs, (Clock::now() - start) / std::ssize(jobs));
      return;
    }
  }
  for (const Job& job : jobs) job.Run();
}

}  // namespace vivace::server
