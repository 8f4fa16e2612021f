// The PostgreSQL endpoint. Each connection has a thread, so none can hold up another.
#pragma once

#include <memory>

#include "server/endpoint.h"
#include "server/service.h"

namespace varve::server::postgres {

// `service` must outlive the listener, and have been given catalog_relations. The process must
// ignore SIGPIPE.
Result<std::unique_ptr<Listener>> listen(Service& service, Endpoint endpoint);

}  // namespace varve::server::postgres
