#include "formats/text/source.h"

#include <algorithm>

#include "formats/bytes/codec.h"
#include "formats/bytes/made_stream.h"
#include "formats/limits.h"
#include "formats/text/cut.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

constexpr size_t kLongestMark = 16;

size_t checksum_blocks(uint64_t bytes) { return (bytes + Checksum::kBlock - 1) / Checksum::kBlock; }

// Refuses files of other formats by their first bytes. Read as text, they would give a message
// about a header or an encoding, and not the cause.
Status refuse_other_formats(std::string_view head) {
  const std::string suffix(suffix_by_content(head));
  if (suffix.empty()) return {};
  const bool is_readable = file_type(suffix) || compression_of("." + suffix) != Compression::None;
  return fail(data_error(
      "wrong-format",
      "the file holds " +
          (suffix == "zip" ? "a zip archive or a workbook" : "." + suffix + " data") +
          ", not what its suffix says",
      !is_readable      ? "save it as CSV or .xlsx, or set `convert` to a command that reads it"
      : suffix == "zip" ? "end its name in .zip or .xlsx, or set `format` to one of those"
                        : "end its name in ." + suffix + ", or say so in `format`"));
}

}  // namespace

Result<std::unique_ptr<TextSource>> TextSource::open(StoredFile file,
                                                     std::string_view declared_encoding) {
  auto [object, compression, stream] = std::move(file);
  auto source = std::make_unique<TextSource>();
  source->object_ = std::move(object);
  source->stream_ = std::move(stream);
  TRY(source->start(compression, declared_encoding));
  return source;
}

Status TextSource::start(Compression compression, std::string_view declared_encoding) {
  end_ = object_->info().size;
  hashes_.resize(checksum_blocks(end_));
  if (!stream_ && compression != Compression::None && object_->info().size != 0) {
    stream_ = open_stream(*object_, compression);
  }
  const std::string_view head = TRY(peek(kLongestMark));
  TRY(refuse_other_formats(head));

  const std::string encoding = choose_encoding(head, declared_encoding);
  known_utf8_ = !encoding.empty();
  if (known_utf8_ && encoding != kUtf8Name && !head.empty()) {
    auto decoder = make_decoder(encoding);
    if (!decoder)
      return fail(usage_error("bad-option", "unknown encoding " + encoding, "check `encoding`"));
    stream_ = decode_stream(
        stream_ ? resume(head_.bytes(), std::move(stream_)) : open_stream(*object_, compression),
        std::move(decoder));
    head_.clear();
    offset_ = 0;
    ended_ = false;
  }
  // A file may have several byte-order marks, since a tool that adds one does not always look
  // first.
  while (TRY(peek(kLongestMark)).starts_with(kByteOrderMark) && skipped_ < kLongestMark) {
    skip(kByteOrderMark.size());
  }
  return {};
}

Result<std::string_view> TextSource::peek(size_t size) {
  while (head_.size() < skipped_ + size && !ended_)
    TRY(stream_ ? unpack(head_).status : extend_head(skipped_ + size));
  return head_.bytes().substr(skipped_, size);
}

// Takes no more than it must, as no other thread has work until the head has been read.
Status TextSource::extend_head(size_t size) {
  const uint64_t from = offset_;
  offset_ = std::min<uint64_t>(checksum_blocks(size) * Checksum::kBlock, end_);
  ended_ = offset_ == end_;
  const std::span bytes(head_.extend(offset_ - from), offset_ - from);
  if (!bytes.empty()) TRY(object_->read(from, bytes));
  hash_blocks(from, {bytes.data(), bytes.size()});
  return {};
}

Result<Cut> TextSource::keep_to(Piece piece, Syntax syntax) {
  if (stream_ || head_.size() > kLeastTextPiece) return Cut::Impossible;
  hashes_.clear();
  const uint64_t reach = piece.end - piece.begin;
  if (piece.end < end_) end_ = TRY(record_start_near(piece.end, reach, syntax));
  if (piece.begin == 0) return Cut::Made;
  offset_ = TRY(record_start_near(piece.begin, reach, syntax));
  head_.clear();
  skipped_ = 0;
  ended_ = offset_ == end_;
  return Cut::Made;
}

// The pieces on both sides of `offset` look at the same bytes, so they find the same start.
Result<uint64_t> TextSource::record_start_near(uint64_t offset, uint64_t reach, Syntax syntax) {
  const uint64_t left = object_->info().size - offset;
  Buffer<char> window;
  for (uint64_t size = uint64_t{32} << 10; size <= std::min(reach, kMaxRecordBytes); size *= 2) {
    const size_t had = window.size(), more = std::min(size, left) - had;
    TRY(object_->read(offset + had, {window.extend(more), more}));
    if (const auto start = guess_record_start(window.bytes(), syntax)) return offset + *start;
    if (size >= left) return offset + left;
  }
  return fail(record_too_large());
}

std::optional<TextSource::Block> TextSource::read(Buffer<char>& into) {
  std::unique_lock lock(mutex_);
  if (next_number_ == 0) {
    ++next_number_;
    into.append(head_.bytes().substr(skipped_));
    head_ = {};
    return Block{.last = ended_, .stored_bytes = offset_};
  }
  if (ended_) return {};
  const uint64_t number = next_number_++;
  Block block = stream_ ? unpack(into) : read_range(into, std::move(lock));
  block.number = number;
  return block;
}

TextSource::Block TextSource::unpack(Buffer<char>& into) {
  const uint64_t from = offset_;
  const auto got = stream_->read({into.extend(Checksum::kBlock), Checksum::kBlock});
  into.resize(into.size() - Checksum::kBlock + got.value_or(0));
  ended_ = got.value_or(0) < Checksum::kBlock;
  offset_ = stream_->stored_bytes();
  return {.last = ended_, .stored_bytes = offset_ - from, .status = got.transform([](size_t) {})};
}

TextSource::Block TextSource::read_range(Buffer<char>& into, std::unique_lock<std::mutex> lock) {
  if (!ranges_)
    ranges_.emplace(*object_, offset_, end_,
                    checksum_blocks(object_->read_size()) * Checksum::kBlock);
  const size_t lead = into.size();
  store::Ranges::Range range = ranges_->next(lead);
  const bool last = ended_ = range.offset() + range.size() == end_;
  lock.unlock();
  const Status status = range.append_to(into);
  if (status) hash_blocks(range.offset(), into.bytes().substr(lead));
  return {.last = last, .stored_bytes = range.size(), .status = status};
}

void TextSource::hash_blocks(uint64_t offset, std::string_view bytes) {
  for (size_t at = 0; at < bytes.size() && !hashes_.empty(); at += Checksum::kBlock) {
    hashes_[(offset + at) / Checksum::kBlock] = hash128(bytes.substr(at, Checksum::kBlock));
  }
}

std::string TextSource::checksum() const {
  if (stream_) return stream_->checksum();
  Checksum checksum;
  for (const Hash128& hash : hashes_) checksum.add_block(hash);
  return checksum.hex();
}

}  // namespace varve::formats
