#include "server/serve.h"

#include "api/relations.h"
#include "api/state.h"
#include "server/console/console.h"
#include "server/crypto.h"
#include "server/endpoint.h"
#include "server/heartbeat.h"
#include "server/own_user.h"
#include "server/postgres/catalog.h"
#include "server/postgres/listener.h"
#include "server/scram.h"
#include "server/service.h"

namespace varve::server {
namespace {

using Listeners = std::vector<std::unique_ptr<Listener>>;

constexpr const char* kDefaultAddress = "127.0.0.1:5432";
constexpr Duration kConfigInterval = 200 * kMillisecond;
constexpr Duration kSweepInterval = 2 * kSecond;

Result<Listeners> listen(const api::State& project, const ServeRequest& request, Service& service) {
  config::Serve settings = service.limits();
  if (!request.tls_cert.empty()) {
    settings.tls_cert = project.path(request.tls_cert);
    settings.tls_key = project.path(request.tls_key);
  }
  Listeners listeners;
  if (request.postgres || !request.http) {
    const std::string address = request.postgres.value_or(kDefaultAddress);
    listeners.push_back(TRY(postgres::listen(service, TRY(Endpoint::parse(address, settings)))));
  }
  if (request.http) {
    listeners.push_back(
        TRY(console::listen(service, TRY(Endpoint::parse(*request.http, settings)))));
  }
  return listeners;
}

Service::Settings settings_for(const api::State& project, const ServeRequest& request) {
  return {{postgres::catalog_relations, api::outward_relations}, request.log, project.warner()};
}

void serve_until_stopped(Service& service, const std::function<Order()>& next_order) {
  const auto watching = every(kConfigInterval, [&] { service.reload_if_changed(); });
  const auto sweeping = every(kSweepInterval, [&] { service.session().sweep(); });
  while (next_order() == Order::Reload) service.reload();
}

Status run_server(const api::State& project, const ServeRequest& request,
                  const std::function<Order()>& next_order) {
  const table::Workspace& workspace = project.workspace;
  const auto service = TRY(Service::open(workspace, settings_for(project, request)));
  if (workspace.config.access.users.empty()) {
    project.notify(
        "varve.toml has no users, so nobody can log in; to look for yourself, run `varve console`");
  }

  const Listeners listeners = TRY(listen(project, request, *service));
  Heartbeat heartbeat(workspace.history, service->limits().heartbeat, workspace.clock);
  // With replicas, a server is of use even while the primary is down.
  const auto excused = [&](const Status& written) {
    if (written || service->workspace()->replicas.empty()) return written;
    service->warn(written.error());
    return Status();
  };
  TRY(excused(heartbeat.beat()));
  for (const auto& listener : listeners) request.log("listening on " + listener->url());

  {
    const auto beating = every(service->limits().heartbeat, [&] {
      if (const Status written = heartbeat.beat(); !written) service->warn(written.error());
    });
    serve_until_stopped(*service, next_order);
  }
  return excused(heartbeat.stop());
}

}  // namespace

Status serve(const Project& project, const ServeRequest& request,
             const std::function<Order()>& next_order) {
  return project.state().call({}, [&] { return run_server(project.state(), request, next_order); });
}

// It writes no heartbeat, as it does not make the history available to anyone else.
Status serve_own_console(const Project& project, const ServeRequest& request,
                         const std::function<void(std::string_view)>& take_link,
                         const std::function<Order()>& next_order) {
  const api::State& state = project.state();
  return state.call({}, [&]() -> Status {
    const OwnUser own(state.workspace.config);
    Service::Settings settings = settings_for(state, request);
    settings.amend = [&](config::Config& config) { own.add_to(config); };
    const auto service = TRY(Service::open(state.workspace, std::move(settings)));
    const Listeners listeners = TRY(listen(state, request, *service));
    take_link(own.link(listeners.front()->url()));
    serve_until_stopped(*service, next_order);
    return {};
  });
}

std::string password_verifier(std::string_view password) {
  return Verifier::of(password, random_bytes(Verifier::kSaltSize)).text();
}

}  // namespace varve::server
