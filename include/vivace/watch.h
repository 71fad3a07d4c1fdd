#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "vivace/export.h"

namespace vivace {

// While one lives, the calls and loads that its thread makes can be stopped in mid-run:
//
//   const Watch watch(std::chrono::milliseconds(50));
//   model.Run({x});  // Throws DeadlineError if it is still running by then.
//
// A call looks between steps, between the turns of a loop and within large kernels. So it stops
// within milliseconds, and a short one may finish though its time is up. A stopped call leaves the
// model and its state as they were. Watches nest, as local variables, and then all of them apply.
class VIVACE_API Watch {
 public:
  using Seconds = std::chrono::duration<double>;
  static constexpr Seconds kNoTimeout = Seconds::max();

  // `cancelled` is asked on this thread, every few milliseconds at most. If it returns true, the
  // call throws CancelledError; it may also throw an exception of its own. With a timeout that is
  // not positive, this throws DeadlineError at once.
  explicit Watch(Seconds timeout, std::function<bool()> cancelled = nullptr);
  explicit Watch(std::function<bool()> cancelled) : Watch(kNoTimeout, std::move(cancelled)) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // Throws if a watch of this thread says to stop. It takes a few nanoseconds.
  static void Check();

 private:
  Watch* outer_;
  Seconds timeout_;
  std::function<bool()> cancelled_;
  int64_t start_ = 0;  // These are nanoseconds of the monotonic clock.
  int64_t last_look_ = 0;
};

}  // namespace vivace
