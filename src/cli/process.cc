#include "cli/process.h"

#include <malloc.h>
#include <semaphore.h>

#include <csignal>

namespace varve::cli {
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

void reuse_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 48 << 20);
}

void return_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 256 << 10);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  mallopt(M_ARENA_MAX, static_cast<int>(std::thread::hardware_concurrency()));
}

StopOnSignal::StopOnSignal() {
  sem_init(&signalled(), 0, 0);
  handle_both(on_signal);
  watcher_ = std::thread([this] {
    while (sem_wait(&signalled()) != 0) {
    }
    source_.request_stop();
  });
}

StopOnSignal::~StopOnSignal() {
  on_signal(0);
  watcher_.join();
}

}  // namespace varve::cli
