#include "server/console/table_metrics.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "base/parallel.h"
#include "explain/freshness.h"

namespace varve::server::console {
namespace {

struct Figures {
  explain::Freshness freshness;
  uint64_t loads = 0;
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
};

Result<Figures> figures_of(const table::Workspace& workspace, const config::Table& settings) {
  const auto table = TRY(table::Table::find(workspace.history, settings));
  const auto ledger = TRY(table::read_ledger(table));
  Figures figures{TRY(explain::read_freshness(workspace, settings, table, ledger))};
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind != table::LedgerEntry::Commit) continue;
    const auto commit = TRY(table::CommitDetail::from_json(entry.detail));
    ++figures.loads;
    figures.inserted += commit.inserted;
    figures.updated += commit.updated;
    figures.deleted += commit.deleted;
  }
  return figures;
}

using Value = std::optional<int64_t>;

Value in_seconds(std::optional<int64_t> time) {
  return time.transform([](int64_t known) { return known / kSecond; });
}

struct Metric {
  std::string_view name;
  std::string_view help;
  Value (*read)(const Figures&);

  // Makes one figure of two tables'. Of times it takes the older, and of lateness the worse.
  [[nodiscard]] Value joined(Value a, Value b) const {
    if (!a || !b) return a ? a : b;
    if (name.ends_with("_time_seconds")) return std::min(a, b);
    return name.ends_with("_seconds") ? std::max(*a, *b) : *a + *b;
  }
};

#define METRIC(name, help, value)                                   \
  Metric {                                                          \
    name, help, [](const Figures& table) -> Value { return value; } \
  }

constexpr std::array kMetrics = {
    METRIC("loads_total", "Commits that changed what is believed.", table.loads),
    METRIC("rows_inserted_total", "Rows that loads inserted.", table.inserted),
    METRIC("rows_updated_total", "Rows that loads updated.", table.updated),
    METRIC("rows_deleted_total", "Rows that loads deleted.", table.deleted),
    METRIC("deliveries", "Deliveries in the history.", table.freshness.deliveries),
    METRIC("refused", "Deliveries that the last run refused.",
           table.freshness.count(explain::CalendarEntry::Refused)),
    METRIC("warned", "Warnings of guards that stand.", table.freshness.warned.size()),
    METRIC("missing_days", "Expected days with no delivery.", table.freshness.missing_days.size()),
    METRIC("overdue", "Tables whose delivery is overdue.", table.freshness.overdue ? 1 : 0),
    METRIC("lateness_seconds", "How long a delivery has been overdue.",
           in_seconds(table.freshness.lateness)),
    METRIC("last_delivery_time_seconds", "The valid time of the last delivery.",
           in_seconds(table.freshness.last_delivery)),
    METRIC("last_load_time_seconds", "The system time of the last load.",
           in_seconds(table.freshness.last_commit))};

#undef METRIC

// A table's name has no backslash and no line end.
std::string label_of(const config::Table& table) {
  std::string label = "{table=\"";
  for (const char c : table.name.text()) label.append(c == '"' ? "\\" : "").push_back(c);
  return label + "\"}";
}

}  // namespace

std::string table_metrics_text(const table::Workspace& workspace) {
  const std::vector<config::Table>& tables = workspace.config.tables;
  std::vector<std::optional<Figures>> figures(tables.size());
  const auto read = [&](size_t i) {
    if (auto found = figures_of(workspace, tables[i])) figures[i] = *std::move(found);
    return Status();
  };
  std::ignore =
      parallel_io(tables.size(), read, std::max(core_count(), workspace.history->concurrency()));

  std::string text;
  const auto add = [&](const Metric& metric, const auto& value_of) {
    text += fmt::format("# HELP varve_table_{0} {1}\n# TYPE varve_table_{0} {2}\n", metric.name,
                        metric.help, metric.name.ends_with("_total") ? "counter" : "gauge");
    std::map<std::string, Value> by_label;
    for (size_t i = 0; i < tables.size(); ++i) {
      Value& value = by_label[workspace.config.serve.metrics_by_table ? label_of(tables[i]) : ""];
      value = metric.joined(value, value_of(figures[i]));
    }
    for (const auto& [label, value] : by_label) {
      if (value) text += fmt::format("varve_table_{}{} {}\n", metric.name, label, *value);
    }
  };
  add({"unreadable", "Tables whose history cannot be read."},
      [](const auto& table) { return table ? 0 : 1; });
  for (const Metric& metric : kMetrics)
    add(metric, [&](const auto& table) { return table.and_then(metric.read); });
  return text;
}

}  // namespace varve::server::console
