// One end of the socket between a worker and the process that started it.
#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"
#include "worker/deadline.h"

namespace varve::worker {

struct Frame {
  enum Kind : uint64_t {
    // These go to a worker. It answers the last two.
    Table,  // A descriptor comes with it.
    Forget,
    Analyse,
    Run,
    // These come from it. A Failure or an End is the last of an answer.
    Fields,
    Batch,
    Failure,
    End,
  };

  Kind kind;
  std::string bytes;

  [[nodiscard]] bool is_last() const { return kind == Failure || kind == End; }
};

// A call fails with the deadline's error, or with worker-lost if the other end has gone.
class Channel {
 public:
  Channel(Descriptor socket, uint64_t largest_frame)
      : socket_(std::move(socket)), largest_frame_(largest_frame) {}

  void add(Frame::Kind kind, std::string_view bytes);
  [[nodiscard]] size_t unsent() const { return unsent_.size(); }

  // Sends what was added, and with it a copy of `file` unless that is -1.
  Status send(const Deadline& deadline, int file = -1);

  // After the deadline's error, a later call goes on where this one stopped.
  Result<Frame> receive(const Deadline& deadline);

  // Tells whether receive() would not have to wait.
  [[nodiscard]] bool has_frame() const;

  // Returns the descriptor that was sent with the last frame. The system ends a read after the
  // bytes that bring one, so a second cannot come before the first is taken.
  Descriptor take_file();

  // Tells whether the other end is there and has said nothing more.
  [[nodiscard]] bool is_quiet() const;

 private:
  struct Header {
    Frame::Kind kind;
    uint64_t size;
  };

  [[nodiscard]] std::optional<Header> header() const;
  Status wait_for(short event, const Deadline& deadline) const;
  Status read_more(const Deadline& deadline);

  Descriptor socket_;
  uint64_t largest_frame_;
  std::string unsent_;
  std::string received_;
  Descriptor file_;
};

inline constexpr std::string_view kLost = "worker-lost";

}  // namespace varve::worker
