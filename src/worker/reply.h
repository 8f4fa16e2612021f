// A worker's answer to one request, a frame at a time. The worker goes back to its pool as soon as
// the last frame has come, and is killed if the answer is dropped before that.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "worker/pool.h"

namespace varve::worker {

// One thread reads it. Any other may call set_aside() and end_if_overdue().
class Reply {
 public:
  // `tables` are those that the worker may read until it has answered. At most `room` bytes are set
  // aside.
  Reply(Pool::Lease worker, Deadline deadline, uint64_t room,
        std::vector<std::shared_ptr<const SharedRows>> tables)
      : tables_(std::move(tables)),
        worker_(std::move(worker)),
        deadline_(std::move(deadline)),
        room_(room) {}

  // A Failure comes as its error. Do not call it again after that, or after the End.
  Result<Frame> next();

  [[nodiscard]] bool holds_worker();

  // If nobody has read for a while, this takes the rest of the answer into a file, to free the
  // worker for someone who waits. It stops early at that waiter's deadline.
  void set_aside(const Deadline& waiter);

  void end_if_overdue();

 private:
  struct Ahead {
    Frame frame;
    uint64_t spooled = 0;  // If it is not 0, so many bytes of the frame are next in the file.
  };

  Status receive(const Deadline& deadline);
  Status spool(Ahead& ahead);
  void end(Error error);

  std::mutex mutex_;
  std::vector<std::shared_ptr<const SharedRows>> tables_;
  std::optional<Pool::Lease> worker_;
  const Deadline deadline_;
  const uint64_t room_;
  Duration last_read_ = 0;
  std::deque<Ahead> ahead_;
  Status outcome_;  // It says why no frame follows those in `ahead_`.
  Descriptor spool_;
  uint64_t written_ = 0;
  uint64_t read_ = 0;
};

}  // namespace varve::worker
