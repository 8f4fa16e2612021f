#include "load/grid_decoder.h"

#include <gtest/gtest.h>

#include <random>

#include "formats/read_bytes.h"
#include "support/each_target.h"

namespace varve::load {
namespace {

constexpr std::string_view kTypes[] = {"bigint",    "text",        "decimal(12,4)", "double",
                                       "date",      "text",        "boolean",       "decimal(30,2)",
                                       "timestamp", "decimal(5,5)"};

class MessyFile {
 public:
  explicit MessyFile(uint64_t seed) : random_(seed) {}

  std::string text(size_t records) {
    std::string text = "id,name,price,rate,day,note,flag,total,seen,share\n";
    for (size_t i = 0; i < records; ++i) {
      std::vector<std::string> fields;
      for (const std::string_view type : kTypes)
        fields.push_back(spoiled(value(*Type::parse(type))));
      if (one_in(100)) fields.resize(random_() % 13);
      text += one_in(200) ? "ID,name,price,rate,day,note,flag,total,seen,share" : join(fields, ",");
      text += one_in(10) ? "\r\n" : "\n";
    }
    return text;
  }

 private:
  bool one_in(size_t count) { return random_() % count == 0; }
  std::string any(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[random_() % choices.size()]);
  }

  std::string digits(size_t most) {
    std::string text(1 + random_() % most, '0');
    for (char& digit : text) digit = one_in(4) ? '0' : static_cast<char>('0' + random_() % 10);
    return text;
  }

  std::string value(Type type) {
    const std::string sign = one_in(3) ? "-" : "";
    switch (type.kind) {
      case Type::Bigint:
        return sign + digits(one_in(4) ? 20 : 9) + (one_in(20) ? ".000" : "");
      case Type::Decimal:
        if (type.scale == 5) return sign + "0." + digits(5);
        return sign + digits(one_in(9) ? 11 : 5) +
               (one_in(4) ? "" : "." + digits(type.scale + (one_in(20) ? 1 : 0)));
      case Type::Double:
        return sign + digits(one_in(3) ? 22 : 4) +
               (one_in(4) ? "" : "." + digits(one_in(3) ? 22 : 4));
      case Type::Boolean:
        return one_in(8) ? any({"TRUE", "no", "1", "truee", "fals", "falsefalsefal"})
                         : any({"true", "false"});
      case Type::Date:
        return one_in(8) ? any({"03/04/2021", "25/03/2021", "2021-02-30"}) : "2024-02-29";
      case Type::Timestamp:
        return any({"2024-02-29T10:11:12Z", "2024-02-29 10:11:12.5+02:00", "2024-02-29"});
      default:
        return one_in(3) ? std::string(random_() % 200, 'x')
                         : any({"Söder", "5\" pipe", R"("a ""b"", c")", "\"two\nlines\"", "n/a"});
    }
  }

  std::string spoiled(std::string field) {
    if (!one_in(25)) return field;
    if (one_in(3) && !field.contains('"')) return '"' + field + '"';
    if (one_in(3) && !field.contains('"'))
      return field.insert(random_() % (field.size() + 1),
                          any({" ", ".", "-", "e1", ":", "/", "\xE9", "\xFF"}));
    return any({"", "\"\"", " ", "-", ".", "1.", ".5", "-0", "-0.0", "+1", "\"1,5\"", "\"1,234\"",
                "(12)", "NaN", "n/a", "0", "\"a\"b\""});
  }

  std::mt19937_64 random_;
};

class GridOnEachTarget : public OnEachTarget {};
INSTANTIATE_TEST_SUITE_P(GridDecoder, GridOnEachTarget, testing::ValuesIn(supported_targets()),
                         target_name);

TEST_P(GridOnEachTarget, ARecordThatItTakesIsOneThatDecoderReadsTheSame) {
  size_t good = 0, taken = 0;
  for (uint64_t seed = 0; seed < 32; ++seed) {
    config::Table table{.semantics = {.key = {"note", "id"}}};
    const auto names = split("id,name,price,rate,day,note,flag,total,seen,share", ',');
    for (size_t i = 0; i < names.size(); ++i)
      table.columns.emplace_back(names[i], *Type::parse(kTypes[i]));
    if (seed % 5 == 1) table.reading.null_values = {"n/a", "0"};
    if (seed % 5 == 2) table.reading.decimal_mark = seed % 2 == 0 ? "." : ",";
    if (seed % 5 == 3) table.reading.date_format = "%d/%m/%Y";
    if (seed % 7 == 4) table.semantics.exclude = {"price"};
    ColumnRegistry registry(table, {});
    // Some ids then take two bytes, and are not in the file's order.
    for (size_t i = 0; i < 124 && seed % 3 == 0; ++i)
      registry.target(i == 5 ? "rate" : "other" + std::to_string(i));
    if (seed % 4 == 0) table.checks = {"price > 0 OR note <> name"};
    const ParseContext parsing{
        table, read_options(table, nullptr), registry, {}, Rules::compile(table).value()};
    const formats::Conventions conventions{seed % 8 == 7, seed % 2 == 1};

    auto object = std::make_unique<formats::MemoryObject>(MessyFile(seed + GetParam()).text(1500));
    const auto file =
        formats::open_records(std::move(object), *formats::file_type("csv"), parsing.options)
            .value();
    const FormerNames former_names;
    Decoder plain(parsing, *file, former_names, conventions, {});
    const auto grid = GridDecoder::open(parsing, *file, former_names, conventions);
    ASSERT_TRUE(grid);
    for (formats::Chunk chunk; file->next(chunk) == Next::Ready;) {
      for (size_t first = 0; first < chunk.spans.size(); first += grid->most_records()) {
        std::vector<std::string_view> records;
        for (size_t i = first; i < std::min(first + grid->most_records(), chunk.spans.size()); ++i)
          records.push_back(chunk.record(i));
        grid->decode(records);
        for (size_t i = 0; i < records.size(); ++i) {
          const Decoder::Record& wanted = *plain.decode(records[i], 1);
          Buffer<char> rule_row;
          plain.append_rule_row(rule_row);
          good += wanted.facts.status ? 1 : 0;
          if (!grid->is_decoded(i)) continue;
          ++taken;
          ASSERT_TRUE(wanted.facts.status) << seed << ": " << records[i];
          ASSERT_EQ(grid->row(i), wanted.row) << seed << ": " << records[i];
          ASSERT_EQ(grid->key(i), wanted.key) << seed << ": " << records[i];
          ASSERT_EQ(grid->rule_row(i), rule_row.bytes()) << seed << ": " << records[i];
          ASSERT_EQ(grid->evidence(i), wanted.evidence) << seed << ": " << records[i];
        }
      }
    }
  }
  EXPECT_GT(good, 15'000);
  EXPECT_GT(taken, good * 9 / 10);
}

}  // namespace
}  // namespace varve::load
