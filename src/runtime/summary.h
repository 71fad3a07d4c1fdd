#pragma once

#include <string>

#include "runtime/engine.h"

namespace vivace {

// The model's format, signatures and layers, as a table for people.
std::string Summarize(const Engine& engine);

}  // namespace vivace
