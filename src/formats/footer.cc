#include "formats/footer.h"

#include <map>
#include <mutex>

#include "formats/wrapper.h"

namespace varve::formats {
namespace {

// Holds each chunk back until enough records are known to follow it. Threads still read side by
// side, and the last of them to see the end gives out what is left.
class WithoutFooter final : public RecordFileWrapper {
 public:
  WithoutFooter(std::unique_ptr<RecordFile> file, size_t rows)
      : RecordFileWrapper(std::move(file)), rows_(rows) {}

  Result<Next> next(Chunk& chunk) override {
    std::unique_lock lock(mutex_);
    if (!ended_) {
      ++readers_;
      lock.unlock();
      const Result<Next> more = inner_->next(chunk);
      lock.lock();
      --readers_;
      if (more == Next::Ready) return exchange(chunk);
      ended_ = true;
      if (!more) status_ = fail(more.error());
    }
    if (readers_ > 0) return Next::End;
    if (held_.empty()) return std::exchange(status_, {}).transform([] { return Next::End; });
    chunk = std::move(held_.extract(held_.begin()).mapped());
    // A damaged file has lost its end, so its last records that can be read are no footer.
    const uint64_t last =
        status_ ? last_record_ - std::min<uint64_t>(rows_, last_record_) : last_record_;
    chunk.spans.truncate(
        std::min(chunk.spans.size(), std::max(last + 1, chunk.first_record) - chunk.first_record));
    return Next::Ready;
  }

 private:
  static uint64_t last_of(const Chunk& chunk) {
    return chunk.first_record + chunk.spans.size() - 1;
  }

  // Keeps the chunk, and gives the earliest that has no footer in it, or else an empty one.
  Next exchange(Chunk& chunk) {
    if (chunk.spans.empty()) return Next::Ready;
    last_record_ = std::max(last_record_, last_of(chunk));
    const uint64_t first = chunk.first_record;
    held_[first] = std::exchange(chunk, {});
    if (last_of(held_.begin()->second) + rows_ <= last_record_)
      chunk = std::move(held_.extract(held_.begin()).mapped());
    return Next::Ready;
  }

  size_t rows_;
  std::mutex mutex_;
  std::map<uint64_t, Chunk> held_;  // The keys are the numbers of their first records.
  uint64_t last_record_ = 0;
  size_t readers_ = 0;
  bool ended_ = false;
  Status status_;
};

}  // namespace

std::unique_ptr<RecordFile> without_footer(std::unique_ptr<RecordFile> file, size_t rows) {
  return std::make_unique<WithoutFooter>(std::move(file), rows);
}

}  // namespace varve::formats
