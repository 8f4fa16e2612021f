#include "duck/packing.h"

#include <gtest/gtest.h>

#include "duck/database.h"

namespace varve::duck {
namespace {

constexpr const char* kQuery = R"(
  SELECT i, nullif(repeat('é', i), '') AS t, [i, NULL] AS l, {'a': [i::text], 'b': i > 1} AS s,
         map {i: i / 3} AS m, 'b'::enum('a', 'b') AS e, i::decimal(30, 2) AS d
  FROM range(4) t(i))";

std::string json_of(const Batch& batch) {
  std::string all;
  for (size_t row = 0; row < batch.size(); ++row) {
    for (size_t column = 0; column < batch.fields().size(); ++column)
      all += batch.at(row, column).json() + " ";
  }
  return all;
}

std::optional<std::string> unpacked(const std::string& bytes) {
  Unpacker in(bytes);
  const std::vector<Field> fields = in.fields();
  const Batch batch = in.batch(fields, nullptr);
  return in.is_sound() ? std::optional(json_of(batch)) : std::nullopt;
}

class Packing : public testing::Test {
 protected:
  Packing() {
    const auto rows = Database::open({}).value().connect().value().query(kQuery).value();
    const Batch batch = *rows->next().value();
    expected_ = json_of(batch);
    out_.fields(rows->fields());
    out_.batch(batch);
  }

  Packer out_;
  std::string expected_;
};

TEST_F(Packing, KeepsEveryValue) { EXPECT_EQ(unpacked(out_.bytes), expected_); }

TEST_F(Packing, RefusesWhatIsCutShort) {
  for (size_t size = 0; size + Packer::kAlignment < out_.bytes.size(); ++size)
    EXPECT_EQ(unpacked(out_.bytes.substr(0, size)), std::nullopt) << size;
}

// A changed value is still a value. A changed length or offset must not lead out of the bytes.
TEST_F(Packing, ReadsNothingBeyondTheBytesOfAWorkerThatIsAtFault) {
  size_t refused = 0;
  for (size_t at = 0; at < out_.bytes.size(); ++at) {
    for (const char bits : {'\x01', '\x40', '\x80'}) {
      std::string bytes = out_.bytes;
      bytes[at] = static_cast<char>(bytes[at] ^ bits);
      const auto values = unpacked(bytes);
      refused += values ? 0 : 1;
      EXPECT_LT(values.value_or("").size(), bytes.size()) << at;
    }
  }
  EXPECT_GT(refused, out_.bytes.size());
}

}  // namespace
}  // namespace varve::duck
