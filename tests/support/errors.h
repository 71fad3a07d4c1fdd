#pragma once

#include <gmock/gmock.h>

#include "vivace/error.h"

// Expects `statement` to throw `Kind` with a message that holds `text`.
#define EXPECT_FAILS(Kind, text, ...) \
  EXPECT_THAT([&] { __VA_ARGS__; }, ::testing::ThrowsMessage<Kind>(::testing::HasSubstr(text)))
