#include "tasks/stop.h"

#include <semaphore.h>

#include <chrono>
#include <csignal>

namespace varve::tasks {
namespace {

// A signal handler can reach only what is static, and may not take a lock.
sem_t& signalled() {
  static sem_t semaphore;
  return semaphore;
}

void handle_both(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

void on_signal(int /*number*/) {
  handle_both(SIG_DFL);
  sem_post(&signalled());
}

}  // namespace

void Stop::request() {
  const std::lock_guard lock(mutex_);
  requested_ = true;
  changed_.notify_all();
}

bool Stop::sleep(Duration span) const {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, std::chrono::microseconds(span), [this] { return requested(); });
}

StopOnSignal::StopOnSignal(Stop& stop) {
  sem_init(&signalled(), 0, 0);
  handle_both(on_signal);
  watcher_ = std::thread([&stop] {
    while (sem_wait(&signalled()) != 0) {
    }
    stop.request();
  });
}

StopOnSignal::~StopOnSignal() {
  on_signal(0);
  watcher_.join();
}

}  // namespace varve::tasks
