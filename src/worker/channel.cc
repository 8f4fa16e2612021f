#include "worker/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/row.h"
#include "duck/errors.h"

namespace varve::worker {
namespace {

constexpr size_t kPiece = size_t{64} << 10;

std::unexpected<Error> lost() {
  return fail(storage_error(std::string(kLost), "a worker has gone", "run the query again"));
}

// Has room for one descriptor beside the bytes of a message.
struct Envelope {
  iovec bytes;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{
      .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};

  void enclose(int file) {
    cmsghdr* part = CMSG_FIRSTHDR(&message);
    *part = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(part), &file, sizeof file);
    if (file < 0) message.msg_controllen = 0;
  }

  Descriptor enclosed() {
    int file = -1;
    if (const cmsghdr* part = CMSG_FIRSTHDR(&message))
      std::memcpy(&file, CMSG_DATA(part), sizeof file);
    return Descriptor(file);
  }
};

}  // namespace

void Channel::add(Frame::Kind kind, std::string_view bytes) {
  unsent_.append(bytes_of(Header{kind, bytes.size()})).append(bytes);
}

Status Channel::wait_for(short event, const Deadline& deadline) const {
  const bool may_end = deadline.limit != 0 || deadline.cancel.stop_possible();
  pollfd waiting{socket_.get(), event};
  do {
    TRY(deadline.check());
  } while (poll(&waiting, 1, may_end ? Deadline::kTick / kMillisecond : -1) <= 0);
  return {};
}

Status Channel::send(const Deadline& deadline, int file) {
  std::string all = std::exchange(unsent_, {});
  for (std::span<char> rest = all; !rest.empty();) {
    Envelope envelope{{rest.data(), rest.size()}};
    envelope.enclose(rest.size() == all.size() ? file : -1);
    const ssize_t sent = sendmsg(socket_.get(), &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return lost();
    if (sent < 0) TRY(wait_for(POLLOUT, deadline));
    rest = rest.subspan(std::max<ssize_t>(sent, 0));
  }
  return {};
}

Status Channel::read_more(const Deadline& deadline) {
  TRY(wait_for(POLLIN, deadline));
  char piece[kPiece];
  Envelope envelope{{piece, sizeof piece}};
  const ssize_t size = recvmsg(socket_.get(), &envelope.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return {};
  if (size <= 0) return lost();
  received_.append(piece, size);
  if (Descriptor file = envelope.enclosed()) file_ = std::move(file);
  return {};
}

std::optional<Channel::Header> Channel::header() const {
  if (received_.size() < sizeof(Header)) return std::nullopt;
  return cell_as<Header>(received_);
}

bool Channel::has_frame() const {
  const auto next = header();
  return next && received_.size() - sizeof(Header) >= next->size;
}

Result<Frame> Channel::receive(const Deadline& deadline) {
  while (!has_frame()) {
    if (header() && header()->size > largest_frame_) return fail(duck::out_of_memory());
    TRY(read_more(deadline));
  }
  const auto [kind, size] = *header();
  Frame frame{kind, received_.substr(sizeof(Header), size)};
  received_ = received_.substr(sizeof(Header) + size);
  return frame;
}

Descriptor Channel::take_file() { return std::move(file_); }

bool Channel::is_quiet() const {
  pollfd state{socket_.get(), POLLIN};
  return received_.empty() && poll(&state, 1, 0) == 0;
}

}  // namespace varve::worker
