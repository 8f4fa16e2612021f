#include "cli/querying.h"

#include "base/text.h"
#include "cli/terminal.h"

namespace varve::cli {

std::vector<Option> querying_options() {
  return {{.name = "--valid-time", .value = "TIME", .help = "The rows that were true then"},
          {.name = "--system-time", .value = "TIME", .help = "As Varve believed them then"},
          {.name = "--as", .value = "USER", .help = "Only what this user's grants show"}};
}

Result<query::Options> query_options(const Arguments& arguments) {
  query::Options options{
      .times = {TRY(arguments.instant("--valid-time")), TRY(arguments.instant("--system-time"))}};
  if (arguments.has("--as")) options.user = arguments.value("--as");
  return options;
}

query::Session::Settings session_settings() { return {.providers = {}, .warn = warn}; }

Result<std::unique_ptr<query::Session>> open_session(const Arguments& arguments) {
  auto settings = session_settings();
  if (arguments.has("--memory-limit")) {
    const std::string limit = arguments.value("--memory-limit");
    settings.memory_limit = parse_bytes(limit).value_or(0);
    if (settings.memory_limit == 0) {
      return fail(usage_error("bad-argument", "--memory-limit cannot be " + in_quotes(limit),
                              "give a size such as 512MB"));
    }
  }
  auto session =
      TRY(query::Session::open(TRY(history::Workspace::open(arguments.folder)), settings));
  if (arguments.has("--as")) TRY(session->check_grants());
  return session;
}

}  // namespace varve::cli
