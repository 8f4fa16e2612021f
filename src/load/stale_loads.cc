#include "load/stale_loads.h"

#include <algorithm>
#include <set>

#include "base/json.h"
#include "table/identity.h"

namespace varve::load {
namespace {

// Changing a setting in kOthers either stops the loads until a rebuild, or leaves the loaded rows
// as they are.
bool bears_on_reading(std::string_view setting) {
  constexpr std::string_view kOthers[] = {"mode",
                                          "key",
                                          "time",
                                          "sequence",
                                          "deleted",
                                          "exclude",
                                          "valid_time",
                                          "columns",
                                          "aliases",
                                          "continues",
                                          "on_schema_change",
                                          "max_deleted",
                                          "parts",
                                          "title_rows",
                                          "from",
                                          "empty_parts",
                                          "envelope",
                                          "truncated",
                                          "partial_updates",
                                          "unchanged_values"};
  return !std::ranges::contains(kOthers, setting);
}

// Returns a commit's options, with its rules as they read under the present names.
Result<Json> plain_options(std::string_view text, const table::ColumnLives& columns) {
  return read_json(text, [&](Json options) {
    const auto make_plain = [&](Json& rule) { rule = columns.plain_rule(rule.get<std::string>()); };
    if (options.contains("skip_rows")) make_plain(options["skip_rows"]);
    if (options.contains("checks")) std::ranges::for_each(options["checks"], make_plain);
    return options;
  });
}

// Tells whether a file that loaded under the options `was` could load otherwise under `now`. A
// setting that only lets more through cannot do that, unless bad records were being left out.
bool reads_otherwise(const std::string& setting, const Json& was, const Json& now) {
  const Json before = was.value(setting, Json()), after = now.value(setting, Json());
  if (before == after) return false;
  const bool left_records_out = was.contains("max_bad_records");
  if (setting == "max_bad_records") return after < before;
  if (setting == "on_repeated_key") return after.is_null();
  if (setting == "short_rows" || setting == "on_bad_value" || setting == "null_time")
    return after.is_null() || left_records_out;
  if (setting != "checks" || left_records_out) return true;
  const auto is_new = [&](const Json& check) { return !std::ranges::contains(before, check); };
  return std::ranges::any_of(after, is_new);
}

}  // namespace

Result<std::vector<std::string>> changed_since(const table::Table& table,
                                               std::span<const table::LedgerEntry> ledger,
                                               std::span<const Instant> loads,
                                               const config::Table& settings) {
  std::set<std::string> changed;
  std::string ending = settings.load_options() + "}";
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind == table::LedgerEntry::Lift && !loads.empty() &&
        loads.front() < entry.system_time)
      changed.emplace("the erasures");
    // Years of commits have the same options, which need no parsing to compare.
    if (entry.kind != table::LedgerEntry::Commit || entry.detail.ends_with(ending)) continue;
    if (!std::ranges::binary_search(loads, entry.system_time)) continue;
    const std::string options = TRY(table::CommitDetail::from_json(entry.detail)).options;
    ending = options + "}";
    const table::ColumnLives columns(table.schemas(), settings);
    const Json was = TRY(plain_options(options, columns));
    const Json now = TRY(plain_options(settings.load_options(), columns));
    for (const Json* side : {&was, &now}) {
      for (const auto& [setting, value] : side->items()) {
        if (bears_on_reading(setting) && reads_otherwise(setting, was, now))
          changed.insert(setting);
      }
    }
  }
  return std::vector(changed.begin(), changed.end());
}

}  // namespace varve::load
