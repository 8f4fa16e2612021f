#include "history/upkeep/publish.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const config::Table& table = *TRY(workspace.config.table(arguments.value("TABLE")));
  const store::Location place = TRY(place_argument(arguments, "DEST"));
  const bool planning = arguments.has("--plan");
  const auto published =
      TRY(history::publish(workspace, table, {place, TRY(store::open_store(place))}, planning));

  for (const std::string& url : planning ? published.replaced : std::vector<std::string>())
    say("would delete " + url);
  const char* verb = !published.changed ? "already has" : planning ? "would get" : "now has";
  say(fmt::format("{} {} {} of {}", place.url, verb, counted(published.rows, "version"),
                  table.name.text()));
  if (arguments.has("--json")) {
    print(json_text({{"plan", planning},
                     {"table", table.name.text()},
                     {"url", place.url},
                     {"rows", published.rows},
                     {"changed", published.changed},
                     {"deleted", published.replaced}}));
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
