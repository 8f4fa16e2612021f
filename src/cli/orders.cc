#include "cli/orders.h"

namespace varve::cli {

Orders::Orders() {
  std::signal(SIGPIPE, SIG_IGN);
  sigemptyset(&signals_);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals_, number);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

server::Order Orders::operator()() const {
  if (int number = 0; sigwait(&signals_, &number) == 0 && number == SIGHUP)
    return server::Order::Reload;
  // From here a second signal ends the process at once.
  pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
  return server::Order::Stop;
}

}  // namespace varve::cli
