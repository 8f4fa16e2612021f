#include "history/upkeep/erase.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/entity_key.h"
#include "cli/keeping.h"
#include "cli/replication.h"
#include "cli/terminal.h"
#include "history/ledger.h"
#include "history/upkeep/holders.h"

namespace varve::cli {
namespace {

Result<history::Erasure> read_job(const Arguments& arguments) {
  history::Erasure job{.reason = arguments.value("--reason"), .plan = arguments.has("--plan")};
  if (trim(job.reason).empty() && !job.plan) {
    return fail(usage_error(
        "usage",
        arguments.has("--lift") ? "lifting an erasure needs a reason" : "an erasure needs a reason",
        "give --reason, such as a ticket's number; it is kept, so name no one in it"));
  }
  job.key = TRY(entity_key(arguments));
  return job;
}

// A receipt is for keeping, so it names the entity by its digest and never by its values.
struct Receipt {
  std::string table;
  history::Erasure job;
  history::Erased erased;
  history::Holders holders;

  [[nodiscard]] Json to_json() const {
    return {{"plan", job.plan},
            {"table", table},
            {"digest", erased.digest.hex()},
            {"system_time", job.plan ? Json() : Json(format_instant(erased.system_time))},
            {"user", history::current_user()},
            {"reason", job.reason},
            {"versions", erased.versions},
            {"events", erased.events},
            {"error_records", erased.error_records},
            {"replicas", erased.replicas},
            {"unfinished", errors_to_json(erased.unfinished)},
            {"raw_files", holders.raw},
            {"published_files", holders.published},
            {"unread", errors_to_json(holders.unread)}};
  }

  [[nodiscard]] bool matches_nothing() const { return erased.versions + erased.events == 0; }

  [[nodiscard]] std::string title() const {
    if (matches_nothing()) {
      return fmt::format("No row of {} matches this key; {} from loading all the same", table,
                         job.plan ? "it would be kept" : "it is kept");
    }
    return fmt::format("{} one entity from {}", job.plan ? "Plan to erase" : "Erased", table);
  }

  void show() const {
    const auto line = [](std::string_view label, std::string_view text) {
      print(fmt::format("  {:<9} {}", label, printable(text)));
    };
    print(title());
    line("digest", erased.digest.hex());
    if (!job.plan) {
      line("at", format_instant(erased.system_time));
      line("by", history::current_user());
      line("reason", job.reason);
    }
    line(job.plan ? "to remove" : "removed",
         fmt::format("{}, {}, {}", counted(erased.versions, "version"),
                     counted(erased.events, "event"),
                     counted(erased.error_records, "error record")));
    for (const std::string& replica : erased.replicas) line("replica", replica);

    std::vector<std::string> unread, unfinished;
    for (const Error& error : holders.unread) unread.push_back(error.file);
    for (const Error& error : erased.unfinished) unfinished.push_back(error.file);
    list("NOT YET erased from these; erase it again to finish", unfinished);
    list("Raw files that still hold it (it will not load from them)", holders.raw);
    list("Published files that still hold it (`varve publish` replaces them)", holders.published);
    list("These could not be read, and may hold it", unread);
  }

  static void list(std::string_view title, std::span<const std::string> urls) {
    if (!urls.empty()) print(fmt::format("{}:", title));
    for (const std::string& url : urls) print("  " + printable(url));
  }
};

Result<Outcome> lift(const history::Workspace& workspace, const config::Table& table,
                     const history::Erasure& job, bool json) {
  const std::string name = table.name.text();
  const history::Lifted lifted = TRY(history::lift(workspace, table, job));
  if (json) {
    print(json_text({{"plan", job.plan},
                     {"table", name},
                     {"digest", lifted.digest.hex()},
                     {"erased_at", format_instant(lifted.erased_at)},
                     {"system_time", job.plan ? Json() : Json(format_instant(lifted.system_time))},
                     {"user", history::current_user()},
                     {"reason", job.reason}}));
  } else {
    print(fmt::format("{} the erasure of {} from {}", job.plan ? "Plan to lift" : "Lifted",
                      format_instant(lifted.erased_at), name));
  }
  notice("the key loads from the next delivery on; `varve rebuild " + name +
         "` also brings back its past, from the raw files");
  if (!job.plan) replicate_after_run(workspace, {&name, 1});
  return Outcome::Done;
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const config::Table& table = *TRY(workspace.config.table(arguments.value("TABLE")));
  Receipt receipt{table.name.text(), TRY(read_job(arguments))};
  if (arguments.has("--lift")) return lift(workspace, table, receipt.job, arguments.has("--json"));

  receipt.erased = TRY(history::erase(workspace, table, receipt.job));
  if (receipt.matches_nothing()) {
    notice(
        "the history holds no row with this key; an erasure still keeps it from loading, and "
        "--lift undoes that");
  }
  receipt.holders = TRY(history::find_holders(workspace, table, receipt.job.key));
  arguments.has("--json") ? print(json_text(receipt.to_json())) : receipt.show();

  Failures failures;
  for (const Error& error : receipt.erased.unfinished) failures.add(error);
  return failures.outcome();
}

}  // namespace

Command erase_command() {
  return {"erase",
          "Remove one entity from all of history, and keep it from loading again",
          {{"TABLE", Option::One, "", "The table, as source/table", true},
           {"--key", Option::Many, "COLUMN=VALUE",
            "Once for each key column; an empty value is NULL", true},
           {"--reason", Option::One, "TEXT", "Why; kept in the history, so name no one in it"},
           {"--lift", Option::Nothing, "", "Let an erased key load again"},
           plan_option(),
           json_option()},
          {"varve erase crm/people --key id=4711 --plan",
           "varve erase crm/people --key id=4711 --reason 'request 2031'",
           "varve erase crm/people --key id=4711 --lift --reason 'the wrong id'"},
          run};
}

}  // namespace varve::cli
