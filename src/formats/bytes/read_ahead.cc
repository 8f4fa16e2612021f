// A stream that a thread of its own keeps filled.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/parallel.h"
#include "formats/bytes/stream.h"

namespace varve::formats {
namespace {

class ReadAhead final : public ByteStream {
 public:
  ReadAhead(std::unique_ptr<ByteStream> source, size_t most)
      : source_(std::move(source)),
        most_blocks_(most / kBlock + 1),
        thread_(start_thread([this](const std::stop_token& stop) { fill(stop); })) {}

  Result<size_t> read(std::span<char> into) override {
    size_t given = 0;
    while (given < into.size() && !(unread_.empty() && current_.last)) {
      if (unread_.empty()) take_block();
      const size_t size = unread_.copy(into.data() + given, into.size() - given);
      unread_.remove_prefix(size);
      given += size;
    }
    if (given < into.size()) TRY(Status(current_.status));
    return given;
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return current_.stored_bytes; }
  [[nodiscard]] std::string checksum() const override { return source_->checksum(); }

 private:
  static constexpr size_t kBlock = size_t{2} << 20;

  struct Block {
    Buffer<char> bytes;
    uint64_t stored_bytes = 0;
    bool last = false;
    Status status;  // It is the status of the read that came after `bytes`.
  };

  // Reads in the pieces that a reader would ask for, so that damage shows at the same place.
  Block read_block() {
    Block block;
    block.bytes.reserve(kBlock);
    while (!block.last && block.bytes.size() < kBlock) {
      const auto got = source_->read({block.bytes.extend(Checksum::kBlock), Checksum::kBlock});
      block.bytes.resize(block.bytes.size() - Checksum::kBlock + got.value_or(0));
      block.last = got.value_or(0) < Checksum::kBlock;
      if (!got) block.status = fail(got.error());
    }
    block.stored_bytes = source_->stored_bytes();
    return block;
  }

  void fill(const std::stop_token& stop) {
    for (bool last = false; !last && !stop.stop_requested();) {
      Block block = read_block();
      last = block.last;
      std::unique_lock lock(mutex_);
      ready_.push_back(std::move(block));
      changed_.notify_all();
      changed_.wait(lock, stop, [this] { return ready_.size() < most_blocks_; });
    }
  }

  void take_block() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !ready_.empty(); });
    current_ = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    unread_ = current_.bytes.bytes();
  }

  std::unique_ptr<ByteStream> source_;
  size_t most_blocks_;
  Block current_;
  std::string_view unread_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Block> ready_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<ByteStream> read_ahead(std::unique_ptr<ByteStream> source, size_t most) {
  return std::make_unique<ReadAhead>(std::move(source), most);
}

}  // namespace varve::formats
