#include <fmt/format.h>

#include "cli/json.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> run(const Arguments& arguments) {
  const bool plan = arguments.has("--plan");
  const PublishRequest request{arguments.value("TABLE"), place_of(arguments, "DEST"), plan};
  const Publication published = TRY(TRY(arguments.open()).publish(request, with_progress_bar()));

  if (plan) {
    for (const std::string& url : published.deleted) say("would delete " + url);
  }
  const char* verb = !published.changed ? "already has" : plan ? "would get" : "now has";
  say(fmt::format("{} {} {} of {}", published.url, verb, counted(published.rows, "version"),
                  published.table));
  if (arguments.has("--json")) {
    print_json({{"plan", plan},
                {"table", published.table},
                {"url", published.url},
                {"rows", published.rows},
                {"changed", published.changed},
                {"deleted", published.deleted}});
  }
  return Outcome::Done;
}

}  // namespace

Command publish_command() {
  return {"publish",
          "Write a table's history as a plain Delta table, for other engines",
          {{"TABLE", Option::One, "", "The table, as source/table", true},
           {"DEST", Option::One, "", "A folder or s3://bucket/prefix; refreshed in place", true},
           region_option(),
           endpoint_option(),
           plan_option(),
           json_option()},
          {"varve publish acme-bonds/bond-a s3://warehouse/bond_history"},
          run};
}

}  // namespace varve::cli
