#include <csignal>

#include "cli/command.h"
#include "cli/process.h"
#include "cli/terminal.h"
#include "server/serve.h"

namespace varve::cli {
namespace {

// This must come before any thread starts, so that these signals reach only sigwait.
sigset_t hold_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

server::Order next_order(const sigset_t& signals) {
  if (int number = 0; sigwait(&signals, &number) == 0 && number == SIGHUP)
    return server::Order::Reload;
  // From here a second signal ends the process at once.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return server::Order::Stop;
}

Result<Outcome> serve(const Arguments& arguments) {
  if (arguments.has("--tls-cert") != arguments.has("--tls-key"))
    return fail(usage_error("usage", "--tls-cert and --tls-key go together", "give both"));
  return_freed_memory();
  const sigset_t signals = hold_signals();
  const Project project = TRY(arguments.open());
  const server::ServeRequest request{arguments.optional("--postgres"), arguments.optional("--http"),
                                     arguments.value("--tls-cert"), arguments.value("--tls-key"),
                                     say};
  return server::serve(project, request, [&] { return next_order(signals); }).transform(done);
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
