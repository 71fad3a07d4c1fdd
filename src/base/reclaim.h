#pragma once

namespace vivace {

// Sets what frees memory that is only kept for later. It is called before anything is refused for
// max_memory, on the thread that asks, and may make no Buffer.
void SetReclaimer(void (*reclaim)());

}  // namespace vivace
