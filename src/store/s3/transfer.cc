#include "store/s3/transfer.h"

#include <algorithm>
#include <deque>
#include <future>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/parallel.h"

namespace varve::store::s3 {
namespace {

constexpr size_t kRange = size_t{8} << 20;
constexpr size_t kRangesAtOnce = 6;  // S3 gives each connection less than 100 MB a second.

class Reader final : public ObjectReader {
 public:
  Reader(std::shared_ptr<Bucket> bucket, std::string key, std::string version)
      : bucket_(std::move(bucket)), key_(std::move(key)), version_(std::move(version)) {}

  Status start(std::string name, size_t read_ahead) {
    head_.resize(read_ahead);
    info_ = TRY(bucket_->get(key_, 0, head_, "", version_));
    info_.key = std::move(name);
    head_.resize(std::min<uint64_t>(head_.size(), info_.size));
    return {};
  }

  [[nodiscard]] const ObjectInfo& info() const override { return info_; }
  [[nodiscard]] size_t read_size() const override { return kRange; }
  [[nodiscard]] size_t concurrency() const override { return kRangesAtOnce; }

  Status read(uint64_t offset, std::span<char> into) override {
    if (offset + into.size() > info_.size) return fail(changed());
    if (offset < head_.size()) {
      const size_t held = head_.bytes().copy(into.data(), into.size(), offset);
      offset += held;
      into = into.subspan(held);
    }
    // A piece slightly over the read size is still one request.
    const size_t ranges = into.empty() ? 0 : std::max<size_t>(into.size() / kRange, 1);
    const auto fetch = [&](size_t i) {
      const size_t size = i + 1 == ranges ? std::dynamic_extent : kRange;
      return read_range(offset + i * kRange, into.subspan(i * kRange, size));
    };
    return parallel_io(ranges, fetch, kConcurrency);
  }

 private:
  Status read_range(uint64_t offset, std::span<char> into) {
    const Result<ObjectInfo> found = bucket_->get(key_, offset, into, info_.stamp, version_);
    if (found) return found->stamp == info_.stamp ? Status() : fail(changed());
    const ErrorKind kind = found.error().kind;
    return fail(kind == ErrorKind::Conflict || kind == ErrorKind::NotFound ? changed()
                                                                           : found.error());
  }

  [[nodiscard]] Error changed() const { return file_changed(bucket_->url(key_)); }

  std::shared_ptr<Bucket> bucket_;
  std::string key_;
  std::string version_;
  ObjectInfo info_;
  Buffer<char> head_;
};

// A small object is one request. A large one goes in parts, in the background.
class Writer final : public ObjectWriter {
 public:
  Writer(std::shared_ptr<Bucket> bucket, Upload upload)
      : bucket_(std::move(bucket)), upload_(std::move(upload)) {}

  ~Writer() override {
    sending_.clear();
    // If this fails too, the parts stay until the bucket's lifecycle rule removes them.
    if (!upload_.id.empty()) std::ignore = bucket_->abandon(upload_);
  }

  Status write(std::string_view bytes) override {
    while (state_ && !bytes.empty()) {
      if (part_.size() == part_size()) state_ = send_part();
      const std::string_view piece = bytes.substr(0, part_size() - part_.size());
      part_.append(piece);
      bytes.remove_prefix(piece.size());
    }
    return state_;
  }

  Status finish() override {
    if (!state_) return state_;
    if (upload_.id.empty()) return bucket_->put(upload_, part_.bytes());
    TRY(send_part());
    TRY(wait_until(0));
    TRY(bucket_->complete(upload_, stamps_));
    upload_.id.clear();
    return {};
  }

 private:
  // S3 takes at most 10,000 parts, so later parts are larger.
  [[nodiscard]] size_t part_size() const {
    return kRange << ((stamps_.size() + sending_.size()) / 1'000);
  }

  Status send_part() {
    constexpr size_t kAtOnce = 4;
    if (upload_.id.empty()) upload_.id = TRY(bucket_->begin(upload_));
    TRY(wait_until(kAtOnce - 1));
    const int number = static_cast<int>(stamps_.size() + sending_.size()) + 1;
    sending_.push_back(start_task([this, number, part = std::move(part_)] {
      return bucket_->put_part(upload_, number, part.bytes());
    }));
    part_ = {};
    return {};
  }

  Status wait_until(size_t left) {
    while (sending_.size() > left) {
      Result<std::string> stamp = sending_.front().get();
      sending_.pop_front();
      stamps_.push_back(TRY(std::move(stamp)));
    }
    return {};
  }

  std::shared_ptr<Bucket> bucket_;
  Upload upload_;
  Status state_;  // After a lost part the object must never be finished.
  Buffer<char> part_;
  std::vector<std::string> stamps_;
  std::deque<std::future<Result<std::string>>> sending_;
};

}  // namespace

Result<std::unique_ptr<ObjectReader>> open_object(std::shared_ptr<Bucket> bucket, std::string key,
                                                  std::string name, size_t read_ahead,
                                                  std::string version) {
  auto reader = std::make_unique<Reader>(std::move(bucket), std::move(key), std::move(version));
  TRY(reader->start(std::move(name), read_ahead));
  return reader;
}

std::unique_ptr<ObjectWriter> write_object(std::shared_ptr<Bucket> bucket, std::string key,
                                           WriteMode mode) {
  return std::make_unique<Writer>(std::move(bucket),
                                  Upload{std::move(key), mode == WriteMode::Create, random_uuid()});
}

}  // namespace varve::store::s3
