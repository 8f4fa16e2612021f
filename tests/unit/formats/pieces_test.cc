#include <gtest/gtest.h>

#include <random>

#include "formats/read_bytes.h"

namespace varve::formats {
namespace {

using Records = std::vector<std::string>;

Result<Records> read_piece(const std::string& text, std::optional<Piece> piece) {
  const auto file = TRY(open_records(std::make_unique<MemoryObject>(text), *file_type("csv"), {}));
  if (piece) EXPECT_EQ(TRY(file->keep_to(*piece)), Cut::Made);
  Records records;
  for (Chunk chunk; TRY(file->next(chunk)) == Next::Ready;) {
    for (size_t i = 0; i < chunk.spans.size(); ++i) records.emplace_back(chunk.record(i));
  }
  return records;
}

Result<Records> read_in_pieces(const std::string& text) {
  constexpr uint64_t kSize = 1 << 20;
  Records all;
  for (uint64_t begin = 0; begin + kSize <= text.size(); begin += kSize) {
    const uint64_t end = begin + 2 * kSize > text.size() ? text.size() : begin + kSize;
    all.append_range(TRY(read_piece(text, Piece{begin, end})));
  }
  return all;
}

TEST(Pieces, GiveEachRecordOnceWhateverTheirQuotesAndLineEnds) {
  const std::vector<std::string> fields[] = {
      {"plain"},
      {"\"two\nlines\"", "\"1,2\n3,4\n5,6\n\"", "5\" pipe", "\"say \"\"so\"\"\r\n\"", "\"\""},
      {"\"ends with its line\n\""},
      {"\"\n\"\"quoted\"\"\nx\"", std::string(70'000, 'y')}};
  for (const auto& choices : fields) {
    std::mt19937 random(choices[0].size());
    for (const char* line_end : {"\n", "\r\n", "\r"}) {
      std::string text = std::string("id,note") + line_end;
      while (text.size() < 6 << 20)
        text += std::to_string(random()) + "," + choices[random() % choices.size()] + line_end;
      EXPECT_TRUE(read_in_pieces(text).value() == read_piece(text, {}).value()) << choices[0];
    }
  }
}

TEST(Pieces, OneFailsIfTheNextStartsInsideAFieldThatLooksLikeRecords) {
  std::string text = "id,note\n1,\"";
  while (text.size() < 3 << 20) text += "2,inside\n";
  text += "\"\n";
  EXPECT_EQ(read_piece(text, {}).value().size(), 1);
  EXPECT_EQ(read_piece(text, Piece{0, 1 << 20}).error().code, "cut-off");
}

}  // namespace
}  // namespace varve::formats
