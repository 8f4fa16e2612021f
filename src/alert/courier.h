// Takes one receiver its alerts, in order, on a thread of its own, so that no load waits for it.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "alert/book.h"

namespace varve::alert {

class Courier {
 public:
  // The book and the receiver must outlive the courier. A command runs in `folder`.
  Courier(Book& book, const config::Alert& receiver, std::string folder);
  ~Courier() { std::ignore = finish(); }

  // Says that the book may have something new.
  void wake();

  // Asks for a last round, in which no alert is begun once the receiver's timeout has passed.
  void close();

  // Waits for that round. It fails if an alert is left for a later run.
  Status finish();

  // Fails if the last attempt did.
  [[nodiscard]] Status status();

 private:
  void work();
  Status deliver_all();
  [[nodiscard]] Status send(const std::string& json) const;
  [[nodiscard]] Status run_command(const std::string& json) const;
  [[nodiscard]] Error undelivered(std::string_view cause) const;

  Book& book_;
  const config::Alert& receiver_;
  std::string folder_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_awake_ = true;
  Duration deadline_ = kForever;  // It is set by close().
  Status status_;
  std::jthread thread_;
};

}  // namespace varve::alert
