#include "server/budget.h"

namespace vivace::server {

bool Budget::Share::Resize(Budget& budget, size_t bytes) {
  budget_.reset();
  if (bytes <= kFreeBytes) return true;
  size_t held = budget.held_;
  do {
    if (bytes > budget.limit_ - held) return false;
  } while (!budget.held_.compare_exchange_weak(held, held + bytes));
  budget_ = {&budget, GiveBack{bytes}};
  return true;
}

Status Budget::Spent() {
  return {Code::kUnavailable, "The server holds too many large requests. Try again."};
}

}  // namespace vivace::server
