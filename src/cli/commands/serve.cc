#include <csignal>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/querying.h"
#include "cli/terminal.h"
#include "server/console/console.h"
#include "server/endpoint.h"
#include "server/heartbeat.h"
#include "server/postgres/catalog.h"
#include "server/postgres/listener.h"
#include "server/service.h"
#include "server/ticker.h"

namespace varve::cli {
namespace {

using Listeners = std::vector<std::unique_ptr<server::Listener>>;

constexpr std::string_view kDefaultAddress = "127.0.0.1:5432";
constexpr Duration kConfigInterval = 200 * kMillisecond;

// Must come before any thread starts, so that these signals reach only sigwait.
sigset_t hold_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

Result<server::Endpoint> endpoint_at(std::string_view address, const Arguments& arguments,
                                     config::Serve settings) {
  if (arguments.has("--tls-cert") != arguments.has("--tls-key")) {
    return fail(usage_error("usage", "--tls-cert and --tls-key go together", "give both"));
  }
  if (arguments.has("--tls-cert")) {
    settings.tls_cert = arguments.path(arguments.value("--tls-cert"));
    settings.tls_key = arguments.path(arguments.value("--tls-key"));
  }
  return server::Endpoint::parse(address, settings);
}

Result<Listeners> listen(const Arguments& arguments, server::Service& service) {
  Listeners listeners;
  if (arguments.has("--postgres") || !arguments.has("--http")) {
    const std::string address = arguments.value("--postgres", kDefaultAddress);
    listeners.push_back(TRY(
        server::postgres::listen(service, TRY(endpoint_at(address, arguments, service.limits())))));
  }
  if (arguments.has("--http")) {
    listeners.push_back(TRY(server::console::listen(
        service, TRY(endpoint_at(arguments.value("--http"), arguments, service.limits())))));
  }
  return listeners;
}

void serve_until_stopped(const sigset_t& signals, server::Service& service,
                         server::Heartbeat& heartbeat) {
  const auto watching = server::every(kConfigInterval, [&] { service.reload_if_changed(); });
  const auto beating = server::every(service.limits().heartbeat, [&] {
    if (const Status written = heartbeat.beat(); !written) warn(written.error());
  });
  for (int number = 0; sigwait(&signals, &number) == 0 && number == SIGHUP;) service.reload();
}

Result<Outcome> serve(const Arguments& arguments) {
  return_freed_memory();
  const sigset_t signals = hold_signals();
  auto providers = session_settings().providers;
  providers.emplace_back(server::postgres::catalog_relations);
  const auto service = TRY(server::Service::open(arguments.folder, {providers, say, warn}));
  const auto workspace = service->workspace();
  if (workspace->config.access.users.empty())
    notice("varve.toml has no users, so nobody can log in");

  const Listeners listeners = TRY(listen(arguments, *service));
  server::Heartbeat heartbeat(workspace->history, service->limits().heartbeat, workspace->clock);
  // With replicas, a server is of use even while the primary is down.
  const auto excused = [&](const Status& written) {
    if (written || service->workspace()->replicas.empty()) return written;
    warn(written.error());
    return Status();
  };
  TRY(excused(heartbeat.beat()));
  for (const auto& listener : listeners) say("listening on " + listener->url());

  serve_until_stopped(signals, *service, heartbeat);
  // From here a second signal ends the process at once.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  TRY(excused(heartbeat.stop()));
  return Outcome::Done;
}

}  // namespace

Command serve_command() {
  return {
      "serve",
      "Share the history with the users of varve.toml, each under their grants",
      {{"--postgres", Option::One, "HOST:PORT",
        "Speak PostgreSQL's protocol here (default: 127.0.0.1:5432)"},
       {"--http", Option::One, "HOST:PORT", "Serve the web console, /healthz and /metrics here"},
       {"--tls-cert", Option::One, "FILE", "The certificate chain, as PEM; needed off loopback"},
       {"--tls-key", Option::One, "FILE", "Its private key, as PEM"}},
      {"varve serve  # then: psql -h 127.0.0.1 -U ana", "varve serve --http 127.0.0.1:8080",
       "varve serve --postgres 0.0.0.0:5432 --tls-cert cert.pem --tls-key key.pem"},
      serve};
}

}  // namespace varve::cli
