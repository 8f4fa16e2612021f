#include "alert/courier.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "alert/post.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/text.h"

namespace varve::alert {
namespace {

constexpr Duration kFirstPause = kSecond, kLongestPause = kMinute;

}  // namespace

Courier::Courier(Book& book, const config::Alert& receiver, std::string folder)
    : book_(book),
      receiver_(receiver),
      folder_(std::move(folder)),
      thread_(start_thread([this](const auto&) { work(); })) {}

void Courier::wake() {
  const std::lock_guard lock(mutex_);
  is_awake_ = true;
  changed_.notify_one();
}

void Courier::close() {
  const std::lock_guard lock(mutex_);
  deadline_ = std::min(deadline_, steady_now() + receiver_.timeout);
  changed_.notify_one();
}

Status Courier::finish() {
  close();
  if (thread_.joinable()) thread_.join();
  return status();
}

Status Courier::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

// After a failure it waits ever longer, whatever is new. A run tries once more at its end, unless
// the receiver has already let one attempt run out.
void Courier::work() {
  std::unique_lock lock(mutex_);
  const auto is_closing = [this] { return deadline_ != kForever; };
  for (Duration pause = kFirstPause;;) {
    is_awake_ = false;
    const bool is_last = is_closing();
    const Duration began = steady_now();
    lock.unlock();
    Status status = without_exceptions([this] { return deliver_all(); });
    lock.lock();
    status_ = std::move(status);
    if (is_last) return;
    if (status_) {
      pause = kFirstPause;
      changed_.wait(lock, [&] { return is_awake_ || is_closing(); });
      if (!is_awake_) return;
      continue;
    }
    const bool has_stalled = steady_now() - began >= receiver_.timeout;
    if (changed_.wait_for(lock, std::chrono::microseconds(pause), is_closing) && has_stalled)
      return;
    pause = std::min(2 * pause, kLongestPause);
  }
}

Status Courier::deliver_all() {
  while (const std::optional<Letter> letter = TRY(book_.next_for(receiver_))) {
    if (const std::lock_guard lock(mutex_); steady_now() > deadline_)
      return fail(undelivered("the receiver is too slow to take them all"));
    if (const Status sent = send(letter->json); !sent)
      return fail(undelivered(sent.error().message));
    TRY(book_.mark_told(receiver_, *letter));
  }
  return {};
}

Status Courier::send(const std::string& json) const {
  if (receiver_.webhook.empty()) return run_command(json);
  return post_json(receiver_.webhook, json, receiver_.timeout);
}

// An alert is far smaller than a pipe's buffer, so it is written before the command starts. What
// the command prints goes to stderr, where it spoils no `--json`.
Status Courier::run_command(const std::string& json) const {
  std::vector<std::string> command = receiver_.command;
  const std::string name = in_quotes(command.front());
  const auto program = find_program(command.front(), folder_);
  if (!program) return fail({.message = "there is no program " + name});
  command.front() = *program;
  Pipe input = TRY(Pipe::open());
  if (!input.write.write_all(json + "\n")) return fail({.message = "cannot write to " + name});
  input.write = Descriptor();
  const Process process =
      TRY(Process::start({std::move(command), folder_, input.read.get(), STDERR_FILENO}));
  const std::string ending =
      process.ending(receiver_.timeout)
          .value_or("did not end within " + format_duration(receiver_.timeout));
  return ending.empty() ? Status() : fail({.message = name + " " + ending});
}

Error Courier::undelivered(std::string_view cause) const {
  return storage_error("alert-not-sent", fmt::format("an alert was not delivered: {}", cause),
                       "it is kept, and will be sent again; check the receiver, or raise `timeout`")
      .at(receiver_.file, receiver_.line);
}

}  // namespace varve::alert
