#include "formats/text/scanner.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "formats/text/encoding.h"
#include "support/each_target.h"

namespace varve::formats {
namespace {

std::vector<uint32_t> items(const Buffer<uint32_t>& buffer) {
  return {buffer.begin(), buffer.end()};
}

// From all special bytes to almost none.
std::string random_text(std::mt19937& random, size_t size) {
  constexpr std::string_view kSpecial = "\"\"\",,;   \n\r\xC3";
  const size_t rarity = size_t{1} << random() % 7;
  std::string text(size, 'x');
  for (char& c : text) {
    if (random() % rarity == 0) c = kSpecial[random() % kSpecial.size()];
  }
  return text;
}

class EachTarget : public OnEachTarget {};
INSTANTIATE_TEST_SUITE_P(Scanner, EachTarget, testing::ValuesIn(supported_targets()), target_name);

TEST_P(EachTarget, RecordEndsEqualTheScalarOnesWhereverTheBytesAreCut) {
  std::mt19937 random(GetParam());
  for (int round = 0; round < 100; ++round) {
    const std::string text = random_text(random, round == 0 ? 5000 : 300);
    const Syntax syntax{round % 2 == 0 ? ',' : ';', round % 3 == 0 ? '\r' : '\n', round % 7 != 6};
    ScanState wanted_state;
    Buffer<uint32_t> wanted;
    const uint64_t wanted_lines = scalar::find_record_ends(text, syntax, wanted_state, wanted);

    for (size_t cut = 0; cut <= 300; ++cut) {
      ScanState state;
      Buffer<uint32_t> ends;
      uint64_t lines = find_record_ends(text.substr(0, cut), syntax, state, ends);
      const size_t before = ends.size();
      lines += find_record_ends(text.substr(cut), syntax, state, ends);
      for (size_t i = before; i < ends.size(); ++i) ends[i] += cut;
      ASSERT_EQ(ends.bytes(), wanted.bytes()) << "round " << round << ", cut " << cut;
      ASSERT_EQ(lines, wanted_lines);
      ASSERT_EQ(state, wanted_state);
    }
  }
}

TEST_P(EachTarget, FieldEndsEqualTheScalarOnesWhateverFollowsTheRecord) {
  std::mt19937 random(GetParam());
  for (int round = 0; round < 2000; ++round) {
    std::string text = random_text(random, 200 + kPadding);
    std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ',');
    const std::string_view record(text.data(), round % 200);
    Buffer<uint32_t> ends, wanted;
    scalar::find_field_ends(record, ',', wanted);
    ASSERT_EQ(find_field_ends(record, ',', ends), is_ascii(record));
    ASSERT_EQ(items(ends), items(wanted)) << record;
  }
}

TEST(Scanner, AQuoteOpensOnlyAtTheStartOfAField) {
  ScanState state;
  Buffer<uint32_t> ends;
  EXPECT_EQ(scalar::find_record_ends("5\" pipe\n\"a\"\"\nb\",c\n", {}, state, ends), 3);
  EXPECT_EQ(items(ends), (std::vector<uint32_t>{7, 17}));
}

}  // namespace
}  // namespace varve::formats
