#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> explain(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  return explain_grants(project, arguments.value("USER"), arguments.printout()).transform(done);
}

}  // namespace

Command grants_command() {
  return {
      .name = "grants",
      .summary = "Explain what a user can see, and why",
      .options = {{.name = "USER", .help = "As in varve.toml", .required = true}, json_option()},
      .examples = {"varve grants ana", "varve sql \"FROM crm.addresses\" --as ana  # see it"},
      .run = explain};
}

}  // namespace varve::cli
