#include "server/serve.h"
#include "cli/command.h"
#include "cli/orders.h"
#include "cli/process.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<Outcome> serve(const Arguments& arguments) {
  if (arguments.has("--tls-cert") != arguments.has("--tls-key"))
    return fail(usage_error("usage", "--tls-cert and --tls-key go together", "give both"));
  return_freed_memory();
  const Orders orders;
  const Project project = TRY(arguments.open());
  const server::ServeRequest request{arguments.optional("--postgres"), arguments.optional("--http"),
                                     arguments.value("--tls-cert"), arguments.value("--tls-key"),
                                     say};
  return server::serve(project, request, orders).transform(done);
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
