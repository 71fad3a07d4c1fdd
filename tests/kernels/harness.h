#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "base/memory.h"
#include "kernels/isa.h"

namespace vivace {

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// An array that ends where an inaccessible page begins, so that reading or writing past it stops
// the test. Its bytes, and those before it, start as all ones: a float NaN, which spoils any result
// computed from them. Writing before the array fails the test.
template <typename T>
class Guarded {
 public:
  explicit Guarded(int64_t size) : size_(size) {
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t usable = RoundUp(size * sizeof(T) + kMargin, page);
    mapped_ = usable + page;
    base_ = static_cast<char*>(
        mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memset(base_, -1, usable);
    mprotect(base_ + usable, page, PROT_NONE);
    data_ = reinterpret_cast<T*>(base_ + usable) - size;
  }
  Guarded(Guarded&& other) noexcept
      : size_(other.size_),
        mapped_(other.mapped_),
        base_(std::exchange(other.base_, nullptr)),
        data_(other.data_) {}
  ~Guarded() {
    if (base_ == nullptr) return;
    const auto* start = reinterpret_cast<const int8_t*>(data_);
    EXPECT_EQ(std::count(start - kMargin, start, -1), kMargin) << "written before its start";
    munmap(base_, mapped_);
  }

  T* data() const { return data_; }
  int64_t size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](int64_t i) const { return data_[i]; }

 private:
  static constexpr int kMargin = 128;

  int64_t size_;
  size_t mapped_;
  char* base_;
  T* data_;
};

using Floats = Guarded<float>;
using Doubles = std::vector<double>;

// Equal infinities match, and so do NaNs. The error allowed is `tolerance` times the larger of
// `floor` and the expected value's size.
inline testing::AssertionResult Near(const Floats& actual, const Doubles& expected,
                                     double tolerance, double floor = 1) {
  if (actual.size() != std::ssize(expected)) return testing::AssertionFailure() << "sizes differ";
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double want = expected[i];
    const bool near =
        std::isnan(want) ? std::isnan(actual[i])
        : std::isinf(static_cast<float>(want))
            ? actual[i] == static_cast<float>(want)
            : std::abs(actual[i] - want) <= tolerance * std::max(floor, std::abs(want));
    if (!near) {
      return testing::AssertionFailure()
             << "element " << i << " is " << actual[i] << ", not " << want;
    }
  }
  return testing::AssertionSuccess();
}

inline bool SameBits(const Floats& a, const Floats& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0;
}

// The base of every kernel's tests, which run once for each instruction set that the CPU has.
class KernelTest : public testing::TestWithParam<Isa> {
 protected:
  Isa isa() const { return GetParam(); }

  // Uniform between -scale and scale.
  Floats Random(int64_t size, double scale = 1) {
    Floats values(size);
    for (float& value : values) value = static_cast<float>(scale * (random_() / 2147483648.0 - 1));
    return values;
  }
  int RandomBelow(int limit) { return static_cast<int>(random_() % limit); }

 private:
  std::mt19937 random_;
};

inline void PrintTo(Isa isa, std::ostream* out) { *out << NameOf(isa); }

#define ON_EVERY_ISA(Suite)                                                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                           \
                           testing::ValuesIn(SupportedIsas().begin(), SupportedIsas().end()), \
                           testing::PrintToStringParamName())

}  // namespace vivace
