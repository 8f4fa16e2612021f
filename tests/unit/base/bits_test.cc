#include "base/bits.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace varve {
namespace {

TEST(Bits, ErasingRunsAgreesWithAnArrayOfFlags) {
  for (size_t size = 1; size < 300; ++size) {
    std::mt19937 random(size);
    std::vector<uint8_t> flags(size);
    for (uint8_t& flag : flags) flag = random() % 100 != 0 ? 1 : 0;
    Bits bits(flags);
    for (int round = 0; round < 4; ++round) {
      const size_t from = random() % size, to = from + 1 + random() % (size - from);
      const auto run = std::span(flags).subspan(from, to - from);
      const bool whole = !std::ranges::contains(run, 0);
      ASSERT_EQ(bits.erase_run(from, to), whole);
      if (whole) std::ranges::fill(run, 0);

      std::vector<uint8_t> left(size);
      bits.for_each([&](size_t i) { left.at(i) = 1; });
      ASSERT_EQ(left, flags);
      ASSERT_EQ(std::ssize(left) - static_cast<ptrdiff_t>(bits.count()),
                std::ranges::count(flags, 0));
    }
  }
}

}  // namespace
}  // namespace varve
