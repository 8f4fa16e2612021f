#include "server/query_log.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/parallel.h"

namespace varve::server {
namespace {

constexpr size_t kSegmentSize = size_t{256} << 10;
constexpr size_t kMostWaiting = size_t{64} << 20;
constexpr Duration kPause = 100 * kMillisecond;
constexpr Duration kPauseAfterFailure = 5 * kSecond;

}  // namespace

QueryLog::QueryLog(std::shared_ptr<store::ObjectStore> history,
                   std::function<void(const Error&)> warn)
    : history_(std::move(history)),
      warn_(std::move(warn)),
      writer_([this](const std::stop_token& stop) { write_behind(stop); }) {}

QueryLog::~QueryLog() {
  writer_ = {};
  if (const Status written = flush(); !written) warn_(written.error());
}

void QueryLog::add(const query::LoggedQuery& entry) {
  const std::string line = entry.line();
  const std::scoped_lock lock(mutex_);
  // Queries stop at the limit, but refusals go on, and must not take all memory.
  if (waiting_.size() < 2 * kMostWaiting) waiting_ += line;
  added_.notify_one();
}

Status QueryLog::flush() {
  const std::scoped_lock writing(writing_);
  std::unique_lock lock(mutex_);
  const std::string lines = waiting_;
  lock.unlock();
  if (lines.empty()) return {};

  const Instant now = system_now();
  if (key_.empty()) {
    day_ = day_of(now);
    key_ = fmt::format("{}{}/{}-{}.jsonl", query::kQueryLogFolder, format_day(day_), now,
                       random_uuid());
  }
  // After a failure the same key is written again, so an unknown outcome repeats no entry.
  TRY(history_->put(key_, segment_ + lines, store::WriteMode::Replace));
  segment_ += lines;
  if (segment_.size() >= kSegmentSize || day_of(now) != day_) {
    key_.clear();
    segment_.clear();
  }
  lock.lock();
  waiting_.erase(0, lines.size());
  return {};
}

Status QueryLog::has_room() const {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() < kMostWaiting) return {};
  return fail(storage_error("log-unwritable", "the server cannot write its log of queries",
                            "ask its owner to look at the history's storage"));
}

void QueryLog::write_behind(const std::stop_token& stop) {
  while (true) {
    if (std::unique_lock lock(mutex_);
        !added_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
      return;
    }
    const Status written = flush();
    if (!written) warn_(written.error());
    if (!sleep_unless_stopped(stop, written ? kPause : kPauseAfterFailure)) return;
  }
}

}  // namespace varve::server
