#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> why(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const Key key = TRY(key_of(arguments));
  return explain_why(project, arguments.value("TABLE"), key, arguments.printout()).transform(done);
}

}  // namespace

Command why_command() {
  return {"why",
          "Show one entity's life: each change, and the file and run that it came from",
          {{"TABLE", Option::One, "SOURCE/TABLE", "The entity's table", true},
           {"--key", Option::Many, "COLUMN=VALUE",
            "Once for each key column; for a table with no key, any columns", true},
           json_option()},
          {"varve why acme/bonds --key isin=XS0123456789",
           "varve why acme/prices --key isin=XS0123456789 --key venue=XPAR --json"},
          why};
}

}  // namespace varve::cli
