#include "worker/reply.h"

#include "base/memory.h"
#include "duck/errors.h"

namespace varve::worker {
namespace {

constexpr Duration kPause = 100 * kMillisecond;

Error no_room() {
  return usage_error("too-many-cursors",
                     "this result lay unread while other queries waited, and was too large to keep",
                     "read it sooner, ask for fewer rows, or have max_workers raised");
}

}  // namespace

void Reply::end(Error error) {
  worker_.reset();
  tables_.clear();
  outcome_ = fail(std::move(error));
}

// Adds one frame to those that are ahead.
Status Reply::receive(const Deadline& deadline) {
  Frame frame = TRY((*worker_)->receive(deadline));
  bool is_fit = true;
  if (frame.kind == Frame::Failure) {
    duck::Unpacker in(frame.bytes);
    const Error error = unpack_error(in);
    // DuckDB may be of no more use after one of these.
    is_fit = error.sqlstate != sqlstate::kInternal && error.code != "out-of-memory";
    outcome_ = fail(error);
  }
  if (frame.is_last()) {
    if (is_fit) std::move(*worker_).give_back();
    worker_.reset();
    tables_.clear();
  }
  if (frame.kind != Frame::Failure) ahead_.push_back({std::move(frame)});
  return {};
}

Result<Frame> Reply::next() {
  const std::scoped_lock lock(mutex_);
  while (worker_ && (ahead_.empty() || (*worker_)->has_frame())) {
    if (Status came = receive(deadline_); !came) end(std::move(came).error());
  }
  last_read_ = steady_now();
  if (ahead_.empty())
    return fail(outcome_ ? crashed("ended its answer too soon") : outcome_.error());
  auto [frame, spooled] = std::move(ahead_.front());
  ahead_.pop_front();
  if (spooled == 0) return frame;
  frame.bytes.resize(spooled);
  if (std::cmp_not_equal(spool_.read_at(std::exchange(read_, read_ + spooled), frame.bytes),
                         spooled))
    return fail(no_room());
  return frame;
}

bool Reply::holds_worker() {
  const std::scoped_lock lock(mutex_);
  return worker_.has_value();
}

Status Reply::spool(Ahead& ahead) {
  if (!spool_) spool_ = spill_file();
  const std::string bytes = std::exchange(ahead.frame.bytes, {});
  written_ += ahead.spooled = bytes.size();
  if (written_ <= room_ && spool_.write_all(bytes)) return {};
  ahead_.clear();
  spool_ = Descriptor();
  return fail(no_room());
}

void Reply::set_aside(const Deadline& waiter) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || steady_now() - last_read_ < kPause) return;
  // The reader may come back, so this gives way now and then.
  const Deadline slice{.limit = kPause, .cancel = waiter.cancel};
  while (worker_) {
    Status came = receive(slice);
    if (!came && !slice.check() && came.error().kind == ErrorKind::Usage) return;
    if (came && worker_) came = spool(ahead_.back());
    if (!came) end(std::move(came).error());
  }
}

void Reply::end_if_overdue() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (Status running = deadline_.check(); lock && worker_ && !running)
    end(std::move(running).error());
}

}  // namespace varve::worker
