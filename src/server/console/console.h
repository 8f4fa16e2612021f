// The web console: its pages, the read-only API behind them, /healthz and /metrics.
// docs/console.md lists the routes.
#pragma once

#include <memory>

#include "server/endpoint.h"
#include "server/service.h"

namespace varve::server::console {

// `service` must outlive the listener. An endpoint with a certificate speaks only HTTPS.
Result<std::unique_ptr<Listener>> listen(Service& service, Endpoint endpoint);

}  // namespace varve::server::console
