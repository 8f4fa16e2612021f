#include "formats/text/dialect.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "formats/read_bytes.h"

namespace varve::formats {
namespace {

using Rows = std::vector<std::string>;

struct Written {
  std::string text = {};
  Rows rows = {};
};

// Writes values as the dialect's own writers do: in quotes if it has them, and otherwise escaped.
std::string field_of(std::string_view value, const ReadOptions& options, std::mt19937& random) {
  const bool is_quoted = !options.quote.empty() && (options.escape.empty() || random() % 2 == 0);
  std::string field = is_quoted ? options.quote : "";
  for (const char c : value) {
    const bool is_special =
        options.quote.contains(c) || options.escape.contains(c) ||
        (!is_quoted && (options.delimiter.contains(c) || c == '\n' || c == '\r'));
    if (is_special) field += options.escape.empty() ? options.quote : options.escape;
    field += c;
  }
  return is_quoted ? field + options.quote : field;
}

Written write_table(const ReadOptions& options, size_t rows, std::mt19937& random) {
  constexpr std::string_view kSpecial = "\"'\\|~, \n\r";
  Written table{"id" + options.delimiter + "v" + options.delimiter + "w\n"};
  for (size_t row = 0; row < rows; ++row) {
    std::string v = "v", w = "w";
    for (std::string* value : {&v, &w}) {
      for (size_t i = random() % 40; i > 0; --i)
        *value += random() % 16 == 0 ? kSpecial[random() % kSpecial.size()] : 'x';
    }
    table.text += std::to_string(row) + options.delimiter + field_of(v, options, random) +
                  options.delimiter + field_of(w, options, random) + "\n";
    table.rows.push_back(fmt::format("id={}|v={}|w={}", row, v, w));
  }
  return table;
}

ReadOptions options_of(std::string delimiter, std::string quote, std::string escape) {
  return {.header_names = {{"id"}},
          .delimiter = std::move(delimiter),
          .quote = std::move(quote),
          .escape = std::move(escape)};
}

const std::vector<ReadOptions>& dialects() {
  static const std::vector<ReadOptions> all = {
      options_of(",", "\"", "\\"),  options_of("|", "", "\\"),   options_of("||", "\"", ""),
      options_of("|~|", "'", "\\"), options_of("§", "\"", "\\"), options_of(",", "'", "")};
  return all;
}

TEST(Dialect, ValuesReadBackAcrossBlocksAndThreads) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must replay.
  for (const ReadOptions& options : dialects()) {
    const Written table = write_table(options, 15'000, random);
    const auto contents = read_bytes(table.text, "csv", options, 3);
    ASSERT_TRUE(contents) << contents.error().text();
    EXPECT_TRUE(contents->rows == table.rows) << options.delimiter << options.quote;
  }
}

TEST(Dialect, RecordsEndAlikeWhereverTheBytesAreCut) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a failure must replay.
  for (const ReadOptions& options : dialects()) {
    const Dialect dialect{options.delimiter, options.quote.c_str()[0], options.escape.c_str()[0]};
    const std::string text = write_table(options, 20, random).text;
    for (size_t cut = 0; cut < text.size(); ++cut) {
      ScanState state;
      Buffer<uint32_t> ends;
      const uint64_t lines = find_record_ends(text.substr(0, cut), dialect.syntax(), state, ends);
      ASSERT_EQ(lines + find_record_ends(text.substr(cut), dialect.syntax(), state, ends),
                std::ranges::count(text, '\n'));
      ASSERT_EQ(ends.size(), 21) << options.delimiter << " at " << cut;
    }
  }
}

TEST(Footer, TheLastRecordsAreLeftOutWhicheverChunksHoldThem) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): a failure must replay.
  ReadOptions options = options_of(",", "\"", "");
  Written table = write_table(options, 20'000, random);
  const std::string long_line = std::string(300'000, 'x') + "\n\n";
  const std::string text = table.text + long_line + long_line + "\xFF,a,b,c\n\"never closed\n";
  options.footer_rows = 4;
  for (const size_t threads : {1, 4}) {
    const auto contents = read_bytes(text, "csv", options, threads);
    ASSERT_TRUE(contents) << contents.error().text();
    EXPECT_TRUE(contents->rows == table.rows);
  }
}

TEST(Footer, AStrayQuoteAboveItDoesNotMakeRowsAFooter) {
  EXPECT_EQ(rows_of("id,v\n1,a\n2,\"b\n3,c\nEND\n", "csv", {.footer_rows = 1}),
            Rows{"cut-off at 3"});
}

}  // namespace
}  // namespace varve::formats
