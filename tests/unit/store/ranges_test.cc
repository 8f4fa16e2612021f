#include "store/ranges.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <barrier>
#include <functional>

#include "formats/read_bytes.h"

namespace varve::store {
namespace {

// An object in a store where several reads at once are worth making.
class FarObject final : public ObjectReader {
 public:
  FarObject(std::string bytes, size_t read_size)
      : bytes_(std::move(bytes)), read_size_(read_size) {}

  [[nodiscard]] const ObjectInfo& info() const override { return bytes_.info(); }
  [[nodiscard]] size_t read_size() const override { return read_size_; }
  [[nodiscard]] size_t concurrency() const override { return 3; }

  Status read(uint64_t offset, std::span<char> into) override {
    fetched += into.size();
    TRY(before_read(offset));
    return bytes_.read(offset, into);
  }

  std::function<Status(uint64_t offset)> before_read = [](uint64_t) { return Status(); };
  std::atomic<size_t> fetched = 0;

 private:
  formats::MemoryObject bytes_;
  size_t read_size_;
};

// Returns `lead` with the next range after it, or the code of the error.
std::string next_after(std::string_view lead, Ranges& ranges, size_t announced) {
  Buffer<char> bytes;
  bytes.append(lead);
  const Status status = ranges.next(announced).append_to(bytes);
  return status ? std::string(bytes.bytes()) : status.error().code;
}

TEST(Ranges, GiveEachByteOnceWhateverTheBufferHolds) {
  FarObject object("0123456789abcdefghij", 4);
  Ranges ranges(object, 2, 17, 4);
  EXPECT_EQ(next_after("<", ranges, 1), "<23");
  EXPECT_EQ(next_after(">", ranges, 1), ">4567");
  EXPECT_EQ(next_after("<<<", ranges, 3), "<<<89ab");
  EXPECT_EQ(next_after("", ranges, 0), "cdef");
  EXPECT_EQ(next_after(">>>", ranges, 3), ">>>g");
  EXPECT_EQ(next_after("<", ranges, 1), "<");
  EXPECT_EQ(object.fetched, 15);
}

TEST(Ranges, AreFetchedSideBySideAndNoFurtherAhead) {
  FarObject object(std::string(100, 'x'), 4);
  std::barrier all_begun(3);
  object.before_read = [&](uint64_t) {
    all_begun.arrive_and_wait();
    return Status();
  };
  {
    Ranges ranges(object, 0, 100, 4);
    EXPECT_EQ(next_after("", ranges, 0), "xxxx");
  }
  EXPECT_EQ(object.fetched, 12);
}

TEST(Ranges, AFailureStaysWithItsOwnRange) {
  FarObject object("0123456789ab", 4);
  object.before_read = [](uint64_t offset) {
    return offset == 8 ? fail(file_changed("far")) : Status();
  };
  Ranges ranges(object, 0, 12, 4);
  EXPECT_EQ(next_after("", ranges, 0), "0123");
  EXPECT_EQ(next_after("", ranges, 0), "4567");
  EXPECT_EQ(next_after("", ranges, 0), file_changed("far").code);
}

TEST(Ranges, AFarTextFileReadsAsANearOneDoes) {
  std::string csv = "id,note\n", lines, array = "[";
  for (int n = 0; n < 4'000; ++n) {
    const std::string note(n % 1'500, 'x');
    csv += fmt::format("{},\"two\nlines {}\"\n", n, note);
    const std::string object = fmt::format(R"({{"id": {}, "note": "{}"}})", n, note);
    lines += object + "\n";
    array += (n > 0 ? ",\n" : "") + object;
  }
  for (const auto& [suffix, text] :
       {std::pair("csv", csv), {"jsonl", lines}, {"json", array + "]"}}) {
    const auto near = formats::read_bytes(text, suffix);
    const auto far = formats::read_object(std::make_unique<FarObject>(text, 2 * Checksum::kBlock),
                                          suffix, {}, 2);
    ASSERT_TRUE(near && far) << suffix;
    EXPECT_EQ(far->rows.size(), 4'000) << suffix;
    EXPECT_EQ(far->rows, near->rows) << suffix;
    EXPECT_EQ(far->checksum, checksum_of(*std::make_unique<formats::MemoryObject>(text))) << suffix;
  }
}

}  // namespace
}  // namespace varve::store
