#include <fmt/format.h>

#include "cli/json.h"
#include "cli/loading.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Json to_json(const MarkRequest& request, const MarkReceipt& receipt) {
  Json tables = Json::array();
  for (const auto& [table, last_load] : receipt.tables)
    tables.push_back({{"table", table}, {"last_load", json_of(last_load)}});
  return {{"name", request.name},
          {"system_time", format_instant(receipt.system_time)},
          {"valid_time", json_of(request.valid_time)},
          {"reason", request.reason},
          {"tables", tables},
          {"views", receipt.views}};
}

Result<Outcome> run(const Arguments& arguments) {
  const MarkRequest request{arguments.value("NAME"), TRY(arguments.instant("--valid-time")),
                            arguments.value("--reason")};
  const MarkReceipt receipt = TRY(TRY(arguments.open()).mark(request));
  for (const auto& [table, last_load] : receipt.tables) {
    if (!last_load) notice(table + " has not been loaded, so it is empty at this mark");
  }
  say(fmt::format("marked {} and {} as {}", counted(receipt.tables.size(), "table"),
                  counted(receipt.views.size(), "view"), in_quotes(request.name)));
  describe_copies(receipt.copies);
  if (arguments.has("--json")) print_json(to_json(request, receipt));
  return Outcome::Done;
}

}  // namespace

Command mark_command() {
  return {"mark",
          "Name what every table and view says now, to ask as of it for good",
          {{"NAME", Option::One, "", "A name that no mark has yet", true},
           {"--valid-time", Option::One, "TIME", "The time that questions at the mark are about"},
           {"--reason", Option::One, "TEXT", "Why, for the record in varve.marks"},
           json_option()},
          {"varve mark march --valid-time 2024-03-31 --reason 'reported to the board'",
           "varve sql \"FROM acme.bonds\" --at march",
           "varve diff acme/bonds --from-mark march  # what was restated since"},
          run};
}

}  // namespace varve::cli
