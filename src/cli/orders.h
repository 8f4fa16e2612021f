// The signals by which a server is told to reload or to stop.
#pragma once

#include <csignal>

#include "server/serve.h"

namespace varve::cli {

class Orders {
 public:
  // Make it before any thread starts, so that the signals reach nothing else.
  Orders();

  // Waits for the next.
  server::Order operator()() const;

 private:
  sigset_t signals_{};
};

}  // namespace varve::cli
