#include <algorithm>
#include <deque>

#include "base/cpu_quota.h"
#include "base/fail.h"
#include "commands.h"
#include "input/samples.h"
#include "output/targets.h"
#include "peer/peer.h"
#include "terminal.h"
#include "timing/rounds.h"
#include "wording.h"

namespace vivace::cli {
namespace {

// vivace or a Python, with what has been measured of it.
struct Contestant {
  Subject subject;
  std::unique_ptr<Peer> peer;  // Null for vivace.
  Runtime runtime;
};

std::vector<Workload> Workloads(const Subject& subject, const BenchOptions& options) {
  std::vector<Workload> workloads;
  workloads.reserve(options.batch_sizes.size());
  for (const int64_t rows : options.batch_sizes) {
    workloads.push_back(SampleWorkload(subject, options.input, rows));
  }
  return workloads;
}

Contestant StartVivace(const ModelOptions& model, const Workload& workload) {
  const Stopwatch loading;
  Contestant contestant = {Subject(model)};
  const double load_seconds = loading.seconds();
  const Subject& subject = contestant.subject;
  const std::vector<TensorView> inputs = Views(workload.inputs);
  const Stopwatch answering;
  subject.model().Run(inputs, subject.place());
  contestant.runtime = {.name = fmt::format("vivace {}", Version()),
                        .threads = subject.inspector().threads(),
                        .libraries = Json(Json::Object{{"vivace", JsonText(Version())}}),
                        .load_seconds = load_seconds,
                        .first_answer_seconds = answering.seconds()};
  return contestant;
}

Contestant StartPeer(const std::string& python, int64_t environment, const ModelOptions& model,
                     const Subject& subject, const Workload& workload) {
  auto peer = std::make_unique<Peer>(python, model, subject);
  peer->SetInputs(workload.inputs);
  Runtime runtime = {peer->name(),      environment,          subject.inspector().threads(),
                     peer->libraries(), peer->load_seconds(), peer->Run()};
  return {subject, std::move(peer), std::move(runtime)};
}

// One round of each of a contestant's measurements.
void TakeTurn(Contestant& contestant, std::span<const Workload> workloads,
              const BenchOptions& options) {
  Peer* peer = contestant.peer.get();
  std::vector<Measurement>& measurements = contestant.runtime.measurements;
  size_t next = 0;
  for (const Workload& workload : workloads) {
    const std::vector<std::string> methods =
        peer != nullptr ? peer->SetInputs(workload.inputs) : std::vector<std::string>{"run"};
    for (const int callers : options.callers) {
      if (callers > 1 && peer != nullptr && !peer->is_threadsafe()) continue;
      for (const std::string& method : methods) {
        if (next == measurements.size()) measurements.push_back({method, workload.rows, callers});
        measurements[next++].rounds.push_back(
            peer != nullptr ? Round::FromJson(peer->Measure(method, options.round_seconds, callers))
                            : TimeRound(contestant.subject, Views(workload.inputs),
                                        options.round_seconds, callers));
      }
    }
  }
}

// The contestants take turns, in an order that reverses, so that drift favours none.
void Race(std::deque<Contestant>& contestants, std::span<const Workload> workloads,
          const BenchOptions& options) {
  ProgressBar bar;
  for (int64_t round = 0; round < options.rounds; ++round) {
    for (size_t i = 0; i < contestants.size(); ++i) {
      bar.Show(static_cast<double>(round) / static_cast<double>(options.rounds), round, "round");
      TakeTurn(contestants[round % 2 == 0 ? i : contestants.size() - 1 - i], workloads, options);
    }
  }
}

std::string DescribeInputs(const Workload& workload) {
  std::vector<std::string> parts;
  for (const Tensor& input : workload.inputs) {
    parts.push_back(fmt::format("{} {}", input.dtype(), Tail(input.shape())));
  }
  return Join(parts);
}

void PrintBenchmark(const Benchmark& benchmark) {
  Table starts{{"Runtime", ">Threads", ">Load", ">First answer", ">Peak memory"}};
  Table calls{
      {"Runtime", "Method", ">Batch", ">Threads", ">Callers", ">p50", ">p95", ">p99", ">Rows/s"}};
  for (const Runtime& runtime : benchmark.runtimes) {
    const std::string threads = std::to_string(runtime.threads);
    starts.Add({runtime.name, threads, Duration(runtime.load_seconds),
                Duration(runtime.first_answer_seconds), Amount(runtime.peak_memory_bytes) + "B"});
    for (const Measurement& one : runtime.measurements) {
      calls.Add({runtime.name, one.method, std::to_string(one.batch_size), threads,
                 std::to_string(one.callers), Duration(one.Latency(0.5)),
                 Duration(one.Latency(0.95)), Duration(one.Latency(0.99)),
                 Amount(one.RowsPerSecond())});
    }
  }
  PrintLine(fmt::format("{} on {} ({})\n", benchmark.model, CpuName(), InstructionSet()));
  PrintTable(starts);
  Print("\n");
  PrintTable(calls);
}

}  // namespace

int Bench(const ModelOptions& given, const BenchOptions& options, bool json) {
  CheckOutputs({options.output}, FilesRead(given, options.input));
  ModelOptions model = given;
  // Inputs are tried on a model of their own, so that a contestant's first call is its first.
  const std::vector<Workload> workloads = Workloads(Subject(model), options);
  std::deque<Contestant> contestants;
  for (const int threads : options.threads.empty() ? std::vector{0} : options.threads) {
    if (threads > UsableCpus()) {
      throw UsageError(
          fmt::format("--threads is {}, but there are {}", threads, Count(UsableCpus(), "CPU")));
    }
    model.load.threads = threads;
    const Subject& subject = contestants.emplace_back(StartVivace(model, workloads[0])).subject;
    for (int64_t i = 0; i < std::ssize(options.pythons); ++i) {
      contestants.push_back(StartPeer(options.pythons[i], i + 1, model, subject, workloads[0]));
    }
  }
  Race(contestants, workloads, options);

  Benchmark benchmark = {model.path, DescribeInputs(workloads[0]),
                         Json(Json::Object{{"cpu", JsonText(CpuName())},
                                           {"cpus", Json(int64_t{UsableCpus()})},
                                           {"instruction_set", JsonText(InstructionSet())},
                                           {"system", JsonText(SystemName())}})};
  for (Contestant& contestant : contestants) {
    contestant.runtime.peak_memory_bytes =
        static_cast<double>(contestant.peer ? contestant.peer->PeakMemory() : PeakMemoryBytes());
    benchmark.runtimes.push_back(std::move(contestant.runtime));
  }
  const std::string text = benchmark.ToJson().Dump() + "\n";
  if (!options.output.empty()) ReplaceFile(options.output, text);
  json ? Print(text) : PrintBenchmark(benchmark);
  return kSuccess;
}

}  // namespace vivace::cli
