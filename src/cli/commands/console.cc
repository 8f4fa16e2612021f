#include "cli/command.h"
#include "cli/orders.h"
#include "cli/process.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<Outcome> console(const Arguments& arguments) {
  return_freed_memory();
  const Orders orders;
  const Project project = TRY(arguments.open());
  const auto tell = [](std::string_view link) {
    say("Open this link. Whoever has it can read every table, until you stop this with Ctrl-C.");
    print(link);
    std::fflush(stdout);
  };
  // A closed terminal sends SIGHUP, and the link must not outlive that.
  const auto next_order = [&] { return orders(), server::Order::Stop; };
  return server::serve_own_console(
             project, {.http = "127.0.0.1:" + arguments.value("--port", "0"), .log = say}, tell,
             next_order)
      .transform(done);
}

}  // namespace

Command console_command() {
  return {
      "console",
      "Look at the history in a browser, with no user or grant to set up",
      {{"--port", Option::One, "PORT", "Listen on this port of 127.0.0.1 (default: a free one)"}},
      {"varve console  # then open the link that it prints"},
      console};
}

}  // namespace varve::cli
