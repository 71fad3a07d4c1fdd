#include "timing/rounds.h"

#include <algorithm>
#include <future>

#include "terminal.h"

namespace vivace::cli {
namespace {

constexpr size_t kMostSamples = 128;

Round Call(Session& session, int signature, std::span<const TensorView> inputs, double seconds) {
  Round round;
  round.samples.reserve(kMostSamples);
  const Stopwatch watch;
  int64_t calls = 0;
  // Only every stride-th call is timed, so that the clock does not weigh on a small model.
  for (int64_t stride = 1; calls < 3 || watch.seconds() < seconds; calls += stride) {
    if (round.samples.size() == kMostSamples) {
      for (size_t i = 0; i < kMostSamples / 2; ++i) round.samples[i] = round.samples[2 * i + 1];
      round.samples.resize(kMostSamples / 2);
      stride *= 2;
    }
    for (int64_t i = 1; i < stride; ++i) session.Run(inputs, signature);
    const Stopwatch call;
    session.Run(inputs, signature);
    round.samples.push_back(call.seconds());
  }
  round.calls = static_cast<double>(calls);
  return round;
}

}  // namespace

Round TimeRound(const Subject& subject, std::span<const TensorView> inputs, double seconds,
                int callers) {
  std::vector<Session> sessions;
  for (int i = 0; i < callers; ++i) {
    sessions.emplace_back(subject.model().NewSession()).Run(inputs, subject.place());
  }
  const Stopwatch watch;
  std::vector<std::future<Round>> others;
  for (int i = 1; i < callers; ++i) {
    others.push_back(std::async(std::launch::async, Call, std::ref(sessions[i]), subject.place(),
                                inputs, seconds));
  }
  Round round = Call(sessions[0], subject.place(), inputs, seconds);
  for (std::future<Round>& other : others) {
    const Round more = other.get();
    round.calls += more.calls;
    round.samples.insert(round.samples.end(), more.samples.begin(), more.samples.end());
  }
  round.seconds = watch.seconds();
  return round;
}

}  // namespace vivace::cli
