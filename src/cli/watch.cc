#include "cli/watch.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <unordered_set>

#include "base/hash.h"
#include "base/text.h"
#include "cli/loading.h"
#include "cli/openlineage/announcement.h"
#include "cli/replication.h"
#include "history/load/admission.h"
#include "tasks/stop.h"

namespace varve::cli {
namespace {

// A file that changed more recently may still be being written, or be the first of several parts.
constexpr Duration kQuiet = kSecond;

uint64_t signature(const lake::File& file) {
  return hash64(file.object.stamp, hash64(file.object.key, file.object.size));
}

// It also changes when the time comes of a file that `max_future` has held back.
uint64_t signature(const config::Table& table, const lake::Listing& listing, Instant now) {
  uint64_t sum = 0;
  std::vector<std::string> names = table.continues;
  names.push_back(table.name.table);
  for (const std::string& name : names) {
    const auto files = listing.tables.find(table.name.source + "/" + name);
    if (files == listing.tables.end()) continue;
    for (const lake::File& file : files->second) {
      const Instant time = history::delivery_time(table.meaning, file.name);
      sum += signature(file) + (history::is_too_far_ahead(table, time, now) ? 1 : 0);
    }
  }
  return sum;
}

class Watcher {
 public:
  Watcher(const history::Workspace& workspace, const history::RunRequest& request, ProgressBar& bar,
          bool json)
      : workspace_(workspace), request_(request), bar_(bar), json_(json) {}

  // Loads the tables whose files have changed since they were last loaded.
  Status pass() {
    lake::Listing listing = TRY(history::list_for(workspace_, request_.tables));
    hide_unsettled(listing);
    history::RunRequest request = request_;
    request.tables.clear();
    std::map<config::TableName, uint64_t> signatures;
    for (const auto* table : TRY(history::chosen_tables(workspace_.config, request_.tables))) {
      const uint64_t files = signatures[table->name] =
          signature(*table, listing, workspace_.clock());
      const auto last = loaded_.find(table->name);
      if (last == loaded_.end() || last->second != files)
        request.tables.push_back(table->name.text());
    }
    if (request.tables.empty()) return {};

    const history::RunReport report =
        TRY(announced(workspace_, "run", request, [&](const history::RunRequest& told) {
          return history::run(workspace_, told, listing);
        }));
    for (const history::LoadReport& table : report.tables) {
      if (table.status) loaded_[table.table] = signatures[table.table];
    }
    describe(report);
    replicate_after_run(workspace_, request.tables);
    return report.status();
  }

 private:
  // A snapshot's parts load together, so there a file that is not settled holds back its day.
  void hide_unsettled(lake::Listing& listing) {
    const Instant now = system_now();
    const auto seen_before = std::exchange(recent_, {});
    for (auto& [name, files] : listing.tables) {
      std::set<Day> days;
      std::erase_if(files, [&](const lake::File& file) {
        if (file.object.modified < now - kQuiet) return false;
        // A time in the future says nothing: such a file is settled once it stays the same.
        const bool is_ahead = file.object.modified > now + kQuiet;
        if (is_ahead) recent_.insert(signature(file));
        if (is_ahead && seen_before.contains(signature(file))) return false;
        days.insert(file.name.day);
        return true;
      });
      const auto table = days.empty() ? nullptr : workspace_.config.table(name).value_or(nullptr);
      if (table == nullptr || table->meaning.mode != config::Mode::Snapshot) continue;
      std::erase_if(files, [&](const lake::File& file) { return days.contains(file.name.day); });
    }
  }

  void describe(const history::RunReport& report) {
    bar_.clear();
    const Status status = report.status();
    const std::string failure = status ? "" : status.error().text();
    const bool committed = std::ranges::any_of(report.tables, [](const history::LoadReport& table) {
      return table.system_time.has_value();
    });
    if (std::exchange(last_failure_, failure) == failure && !status && !committed) return;
    describe_run(report, false, std::exchange(quiet_, true));
    if (!json_) return;
    print(run_to_json(report, false));
    std::fflush(stdout);
  }

  const history::Workspace& workspace_;
  const history::RunRequest& request_;
  ProgressBar& bar_;
  bool json_;
  bool quiet_ = false;
  std::string last_failure_;
  std::map<config::TableName, uint64_t> loaded_;
  std::unordered_set<uint64_t> recent_;
};

Result<Duration> read_interval(const Arguments& arguments, const store::Location& lake) {
  for (const char* option : {"--plan", "--replay", "--accept", "--withdraw"}) {
    if (!arguments.has(option)) continue;
    return fail(usage_error("usage", std::string("--watch does not go with ") + option,
                            "run that by itself; a watch may go on beside it"));
  }
  if (arguments.value("--engine") == "spark")
    return fail(usage_error("usage", "--watch runs on the local engine", "leave out --engine"));
  if (!arguments.has("--watch"))
    return fail(usage_error("usage", "--interval is for --watch", "add --watch"));
  const std::string text = arguments.value("--interval", lake.is_s3() ? "10s" : "1s");
  if (const auto interval = parse_duration(text); interval > 0) return *interval;
  return fail(usage_error("usage", "--interval cannot take " + in_quotes(text),
                          "give a time such as 500ms, 30s or 5m"));
}

}  // namespace

std::vector<Option> watch_options() {
  return {{"--watch", Option::Nothing, "", "Go on loading files as they arrive, until stopped"},
          {"--interval", Option::One, "TIME", "How often --watch looks: 1s, or 10s on S3"}};
}

Result<Outcome> watch(const Arguments& arguments, const history::Workspace& workspace,
                      const history::RunRequest& request, ProgressBar& bar) {
  const Duration interval = TRY(read_interval(arguments, workspace.config.lake));
  tasks::Stop stop;
  const tasks::StopOnSignal on_signal(stop);
  Watcher watcher(workspace, request, bar, arguments.has("--json"));
  TRY(history::list_for(workspace, request.tables));
  say("watching " + workspace.config.lake.url + " every " + format_duration(interval));

  std::string reported;
  bool first = true;
  do {
    const Status status = watcher.pass();
    if (std::exchange(first, false) && !status && status.error().kind == ErrorKind::Usage)
      return fail(status.error());
    const std::string failure = status ? "" : status.error().text();
    if (std::exchange(reported, failure) != failure && !status) report(status.error());
  } while (stop.sleep(interval));
  return Outcome::Done;
}

}  // namespace varve::cli
