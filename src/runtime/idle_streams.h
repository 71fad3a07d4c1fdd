#pragma once

namespace vivace {

class StreamPool;

// Frees the memory of the streams that nobody is borrowing, in all the process's models. It needs
// no thread of its own:
// - When max_memory is reached, all of them go.
// - One that holds much goes after HighWater::kIdleTime, at the end of any model's next call.
// - It also goes when its last borrower's thread ends, unless it is the model's only such stream,
//   which serves a program that starts a thread for each call.
namespace idle_streams {

void Register(StreamPool& pool);
void Unregister(StreamPool& pool) noexcept;

// While no stream holds much, this is one load of a variable that nobody writes.
void AfterLoan(bool holds_much) noexcept;

}  // namespace idle_streams
}  // namespace vivace
