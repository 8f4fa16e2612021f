#include "cli/loading.h"

#include <fmt/format.h>

#include <set>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

constexpr size_t kMaxListed = 20;
constexpr uint64_t kLeastMemory = uint64_t{128} << 20;

std::string summary_of(const TableReport& table, bool plan) {
  std::vector<std::string> clauses;
  if (table.deliveries > 0) {
    clauses.push_back((plan ? "would load " : "loaded ") + counted(table.deliveries, "delivery"));
    if (table.corrections > 0) clauses.back() += fmt::format(" ({} corrected)", table.corrections);
  }
  if (table.withdrawn > 0) {
    clauses.push_back((plan ? "would withdraw " : "withdrew ") +
                      counted(table.withdrawn, "delivery"));
  }
  if (!clauses.empty()) {
    clauses.push_back(fmt::format("{} inserted, {} updated, {} deleted",
                                  format_count(table.inserted), format_count(table.updated),
                                  format_count(table.deleted)));
  }
  for (const std::string& alteration : table.alterations)
    clauses.push_back((plan ? "planned: " : "") + alteration);
  if (table.skipped > 0) clauses.push_back(counted(table.skipped, "row") + " skipped");
  if (table.erased > 0) clauses.push_back(counted(table.erased, "erased record") + " held back");
  if (table.faults > 0) clauses.push_back(counted(table.faults, "fault") + " in varve.errors");
  if (!table.refusals.empty())
    clauses.push_back(counted(table.refusals.size(), "delivery") + " refused");
  if (!table.status) clauses.emplace_back("failed");
  if (clauses.empty() && table.system_time) clauses.emplace_back("recorded the decision");
  return joined(clauses, "; ");
}

// A hint is given once. A plan lists every fault, and a run only the first few.
void describe_refusal(const Refusal& refusal, bool plan) {
  constexpr size_t kFurtherInARun = 4;
  report(refusal.error);
  std::set<std::string> hints = {refusal.error.hint};
  const size_t shown = std::min(refusal.further.size(), plan ? ~size_t{0} : kFurtherInARun);
  for (Error fault : std::span(refusal.further).first(shown)) {
    if (!hints.insert(fault.hint).second) fault.hint.clear();
    report(fault);
  }
  if (shown < refusal.further.size()) {
    notice(counted(refusal.further.size() - shown, "more fault") +
           " in that delivery; `varve check` lists up to 100");
  }
}

Result<std::vector<TableDay>> days_of(const Arguments& arguments, const std::string& option) {
  std::vector<TableDay> days;
  for (const std::string& text : arguments.values(option)) {
    const size_t at = text.rfind('@');
    const auto day = at == text.npos ? std::nullopt : parse_day(text.substr(at + 1));
    if (!day) {
      return fail(usage_error("usage", option + " cannot take " + in_quotes(text),
                              "write it as SOURCE/TABLE@YYYY-MM-DD"));
    }
    days.push_back({text.substr(0, at), *day});
  }
  return days;
}

}  // namespace

std::vector<Option> loading_options() {
  return {
      {"TABLE", Option::Many, "SOURCE/TABLE", "The tables to load; all by default"},
      {"--plan", Option::Nothing, "", "Read and check everything, and write nothing"},
      {"--reason", Option::One, "TEXT", "Why, for the record in varve.commits"},
      {"--memory-limit", Option::One, "SIZE", "Spill to $TMPDIR to stay near this, such as 512MB"},
      json_option()};
}

std::vector<Option> decision_options() {
  return {{"--accept", Option::Many, "SOURCE/TABLE@DAY", "Load a day that a guard refuses"},
          {"--withdraw", Option::Many, "SOURCE/TABLE@DAY", "Take a day as never delivered"}};
}

Result<Project> open_for_loading(const Arguments& arguments) {
  if (!arguments.has("--memory-limit")) {
    reuse_freed_memory();
    return arguments.open();
  }
  const std::string size = arguments.value("--memory-limit");
  const uint64_t bytes = parse_bytes(size).value_or(0);
  if (bytes >= kLeastMemory) return arguments.open(bytes);
  return fail(usage_error("usage", "--memory-limit cannot be " + in_quotes(size),
                          "give a size of 128MB or more, such as 512MB or 4GB"));
}

Result<RunRequest> run_request(const Arguments& arguments) {
  RunRequest request{.tables = arguments.values("TABLE"),
                     .plan = arguments.has("--plan"),
                     .reason = arguments.value("--reason")};
  request.accept = TRY(days_of(arguments, "--accept"));
  request.withdraw = TRY(days_of(arguments, "--withdraw"));
  return request;
}

void describe_pull(const PullReport& pull, const Status& gravest) {
  const auto warn_of_first = [](const std::vector<Error>& warnings) {
    for (size_t i = 0; i < warnings.size() && i < kMaxListed; ++i) warn(warnings[i]);
    if (warnings.size() > kMaxListed)
      notice(counted(warnings.size() - kMaxListed, "more warning") + "; --json lists all");
  };
  warn_of_first(pull.unmatched);
  for (const TablePull& table : pull.tables) {
    warn_of_first(table.warnings);
    if (!table.status && (gravest || table.status.error().text() != gravest.error().text()))
      report(table.status.error());
    uint64_t bytes = 0;
    for (const PulledFile& file : table.added) bytes += file.size;
    std::vector<std::string> clauses;
    if (!table.added.empty()) {
      clauses.push_back(fmt::format("{} {} ({})", pull.plan ? "would pull" : "pulled",
                                    counted(table.added.size(), "file"), format_bytes(bytes)));
    }
    if (!table.status) clauses.emplace_back("the pull failed");
    say(table.table + ": " + (clauses.empty() ? "nothing new to pull" : joined(clauses, "; ")));
  }
}

void describe_run(const RunReport& run, bool quiet) {
  if (run.pull) describe_pull(*run.pull, run.status());
  for (size_t i = 0; i < run.strays.size() && i < kMaxListed && !quiet; ++i) warn(run.strays[i]);
  if (run.strays.size() > kMaxListed && !quiet) {
    notice(counted(run.strays.size() - kMaxListed, "more stray file") +
           "; `varve check` lists all");
  }
  for (size_t i = 0; i < run.unlisted.size() && i < kMaxListed && !quiet; ++i) {
    notice(run.unlisted[i] + " is in the lake but not in varve.toml");
  }
  if (run.unlisted.size() > kMaxListed && !quiet) {
    notice("so are " + counted(run.unlisted.size() - kMaxListed, "more table"));
  }
  const Status gravest = run.status();
  for (const TableReport& table : run.tables) {
    for (const Error& warning : table.warnings) warn(warning);
    for (const std::string& line : table.notices) notice(line);
    for (const Refusal& refusal : table.refusals) describe_refusal(refusal, run.plan);
    if (!table.status && table.status.error().text() != gravest.error().text())
      report(table.status.error());
  }
  for (const TableReport& table : run.tables) {
    const std::string summary = summary_of(table, run.plan);
    if (!summary.empty() || !quiet)
      say(table.table + ": " + (summary.empty() ? "up to date" : summary));
    if (const auto& split = table.split) {
      say(fmt::format("{}: read {} from the lake for {} of files, in {} ranges", table.table,
                      format_bytes(split->bytes_read), format_bytes(split->file_bytes),
                      split->ranges));
    }
  }
  for (const Refreshed& place : run.published) {
    if (!place.changed) continue;
    say(fmt::format("{}: published {} to {}, writing {} ({})", place.table, place.view, place.url,
                    counted(place.files, "file"), format_bytes(place.bytes)));
  }
  describe_copies(run.copies);
}

void describe_copies(std::span<const ReplicaCopy> copies) {
  for (const ReplicaCopy& copy : copies) {
    if (copy.commits + copy.files > 0)
      say(fmt::format("{}: copied {} to {}", copy.table, size_of(copy), copy.replica));
  }
}

std::string size_of(const ReplicaCopy& copy) {
  return fmt::format("{} and {} ({})", counted(copy.commits, "commit"), counted(copy.files, "file"),
                     format_bytes(copy.bytes));
}

Result<Outcome> outcome_of(const RunReport& run) {
  TRY(run.status());
  return run.ok() ? Outcome::Done : Outcome::Partly;
}

Result<Outcome> conclude(const Arguments& arguments, const RunReport& run) {
  describe_run(run);
  if (arguments.has("--json")) print(run.json());
  return outcome_of(run);
}

}  // namespace varve::cli
