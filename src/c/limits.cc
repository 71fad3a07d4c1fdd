#include "vivace/limits.h"

#include "c/boundary.h"
#include "vivace/watch.h"

namespace vivace::c {
namespace {

// Makes `call`, one of the functions of this interface, under a watch.
template <typename F>
vivace_status Watched(const vivace_watch* watch, const F& call) {
  if (watch == nullptr) return call();
  vivace_status status = VIVACE_OK;
  const vivace_status setup = Guard([&] {
    const vivace_watch given = ReadStruct(watch, "watch");
    const Watch scope(given.timeout == 0 ? Watch::kNoTimeout : Watch::Seconds(given.timeout), [&] {
      return given.cancelled != nullptr && given.cancelled(given.context) != 0;
    });
    status = call();
  });
  return setup != VIVACE_OK ? setup : status;
}

}  // namespace
}  // namespace vivace::c

using namespace vivace::c;  // NOLINT(google-build-using-namespace)

vivace_status vivace_get_limits(vivace_limits* limits) {
  return Guard([&] {
    const auto [memory, unpacked, iterations, nesting, nodes] = vivace::GetLimits();
    WriteStruct<vivace_limits>({0, memory, unpacked, iterations, nesting, nodes}, limits, "limits");
  });
}

vivace_status vivace_set_limits(const vivace_limits* limits) {
  return Guard([&] {
    const vivace_limits given = ReadStruct(limits, "limits");
    const vivace::Limits old = vivace::GetLimits();
    const auto choose = [](int64_t wanted, int64_t current) {
      return wanted != 0 ? wanted : current;
    };
    vivace::SetLimits(
        {choose(given.max_memory, old.max_memory), choose(given.max_unpacked, old.max_unpacked),
         choose(given.max_iterations, old.max_iterations),
         choose(given.max_nesting, old.max_nesting), choose(given.max_nodes, old.max_nodes)});
  });
}

vivace_status vivace_model_run_watched(const vivace_model* model, int32_t signature,
                                       const vivace_tensor* inputs, size_t input_count,
                                       const vivace_watch* watch, vivace_result** outputs) {
  if (outputs != nullptr) *outputs = nullptr;
  return Watched(watch,
                 [&] { return vivace_model_run(model, signature, inputs, input_count, outputs); });
}

vivace_status vivace_model_predict_watched(const vivace_model* model, const vivace_tensor* inputs,
                                           size_t input_count, const vivace_watch* watch,
                                           vivace_result** outputs) {
  if (outputs != nullptr) *outputs = nullptr;
  return Watched(watch, [&] { return vivace_model_predict(model, inputs, input_count, outputs); });
}

vivace_status vivace_session_run_watched(vivace_session* session, const vivace_watch* watch) {
  return Watched(watch, [&] { return vivace_session_run(session); });
}
