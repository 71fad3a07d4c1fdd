#include "base/copy_rows.h"

#include <vector>

#include <gtest/gtest.h>

namespace vivace {
namespace {

TEST(CopyRows, CopiesRowsOfAnySizeAndNothingElse) {
  for (int size = 0; size < 140; ++size) {
    std::vector<std::byte> from(3 * (size + 1));
    for (size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(1 + i % 251);
    std::vector<std::byte> expected(3 * (size + 2));
    for (int i = 0; i < 3 * size; ++i) {
      expected[i / size * (size + 2) + i % size] = from[(2 - i / size) * (size + 1) + i % size];
    }
    std::vector<std::byte> to(expected.size());
    CopyRows(from.data() + 2 * (size + 1), -(size + 1), to.data(), size + 2, 3, size);
    ASSERT_EQ(to, expected) << size;
  }
}

}  // namespace
}  // namespace vivace
