// The server's one header for the program: `varve serve`, and the commands that go with it. It
// is not installed, and may change at any time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "varve/explain.h"

namespace varve::server {

struct ServeRequest {
  // Each is HOST:PORT. If neither is given, PostgreSQL's protocol is spoken on 127.0.0.1:5432.
  std::optional<std::string> postgres;
  std::optional<std::string> http;

  // If these are not empty, they take the place of the settings' own.
  std::string tls_cert;
  std::string tls_key;

  std::function<void(std::string_view)> log;  // It is called from any thread.
};

enum class Order { Reload, Stop };

// Serves until `next_order` returns Stop. That is called on the caller's thread, and should wait
// until there is an order.
Status serve(const Project& project, const ServeRequest& request,
             const std::function<Order()>& next_order);

// Serves the console alone, in the same way, with one more user: a reader of everything, whose
// link to log in by goes to `take_link`. The request must have `http`, and no `postgres`.
Status serve_own_console(const Project& project, const ServeRequest& request,
                         const std::function<void(std::string_view)>& take_link,
                         const std::function<Order()>& next_order);

struct AvailabilityRequest {
  std::optional<Instant> from;        // The default is 30 days before `to`.
  std::optional<Instant> to;          // The default is now.
  std::optional<std::string> target;  // This is a percentage. The default is the settings'.
};

// Shows how much of a period a server was up.
Status explain_availability(const Project& project, const AvailabilityRequest& request,
                            Printout out);

// Returns what the settings keep as a user's `password`. Each call takes a new salt.
std::string password_verifier(std::string_view password);

}  // namespace varve::server
