#include "formats/bytes/stream.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "formats/bytes/codec.h"
#include "formats/limits.h"

namespace varve::formats {
namespace {

// Moves as much as fits from the front of `from` to the front of `into`.
void pour(std::string_view& from, std::span<char>& into) {
  const size_t size = from.copy(into.data(), into.size());
  from.remove_prefix(size);
  into = into.subspan(size);
}

class StoredStream final : public ByteStream {
 public:
  explicit StoredStream(store::ObjectReader& object) : object_(object) {}

  Result<size_t> read(std::span<char> into) override {
    std::span<char> room = into;
    while (!room.empty()) {
      if (unread_.empty()) TRY(fetch());
      if (unread_.empty()) break;
      pour(unread_, room);
    }
    return into.size() - room.size();
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return offset_ - unread_.size(); }
  [[nodiscard]] std::string checksum() const override { return checksum_.hex(); }

 private:
  Status fetch() {
    block_.resize(std::min<uint64_t>(object_.read_size(), object_.info().size - offset_));
    if (block_.empty()) return {};
    TRY(object_.read(offset_, block_));
    offset_ += block_.size();
    unread_ = block_.bytes();
    checksum_.add(unread_);
    return {};
  }

  store::ObjectReader& object_;
  uint64_t offset_ = 0;
  Buffer<char> block_;
  std::string_view unread_;
  Checksum checksum_;
};

class DecodedStream final : public ByteStream {
 public:
  DecodedStream(std::unique_ptr<ByteStream> source, std::unique_ptr<Codec> codec)
      : source_(std::move(source)), codec_(std::move(codec)) {}

  Result<size_t> read(std::span<char> into) override {
    std::span<char> room = into;
    while (!room.empty() && !ended_) {
      if (!spilled_.empty()) {
        pour(spilled_, room);
      } else if (room.size() >= spill_.size()) {
        TRY(decode(room));
      } else {
        std::span<char> spare = spill_;
        TRY(decode(spare));
        spilled_ = {spill_.data(), spare.data()};
      }
    }
    return into.size() - room.size();
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return source_->stored_bytes(); }
  [[nodiscard]] std::string checksum() const override { return source_->checksum(); }

 private:
  static constexpr size_t kInputBytes = size_t{64} << 10;

  Status decode(std::span<char>& room) {
    const size_t had_input = unread_.size(), had_room = room.size();
    TRY(codec_->step(unread_, room));
    given_ += had_room - room.size();
    TRY(check_expansion(given_, stored_bytes()));
    return unread_.size() == had_input && room.size() == had_room ? refill() : Status();
  }

  Status refill() {
    const std::string kept(unread_);
    input_.clear();
    input_.append(kept);
    const size_t got = TRY(source_->read({input_.extend(kInputBytes), kInputBytes}));
    unread_ = {input_.data(), kept.size() + got};
    ended_ = got == 0;
    return ended_ ? codec_->finish(unread_) : Status();
  }

  std::unique_ptr<ByteStream> source_;
  std::unique_ptr<Codec> codec_;
  Buffer<char> input_;
  std::string_view unread_;
  std::array<char, 16> spill_{};  // It holds a character that the caller has room for only part of.
  std::string_view spilled_;
  uint64_t given_ = 0;
  bool ended_ = false;
};

}  // namespace

Compression compression_of(std::string_view name) {
  const size_t dot = name.rfind('.');
  const std::string last = dot == name.npos ? "" : ascii_lower(name.substr(dot + 1));
  if (last == "gz" || last == "gzip") return Compression::Gzip;
  if (last == "zst" || last == "zstd") return Compression::Zstd;
  if (last == "xz") return Compression::Xz;
  return last == "bz2" || last == "bzip2" ? Compression::Bzip2 : Compression::None;
}

std::unique_ptr<ByteStream> decode_stream(std::unique_ptr<ByteStream> source,
                                          std::unique_ptr<Codec> codec) {
  return std::make_unique<DecodedStream>(std::move(source), std::move(codec));
}

std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> source,
                                       Compression compression) {
  return decode_stream(std::move(source), make_decompressor(compression));
}

std::unique_ptr<ByteStream> open_stream(store::ObjectReader& object, Compression compression) {
  auto stored = std::make_unique<StoredStream>(object);
  if (compression == Compression::None) return stored;
  return decompress(std::move(stored), compression);
}

}  // namespace varve::formats
