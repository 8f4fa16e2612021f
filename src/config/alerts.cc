#include "config/alerts.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {
namespace {

bool matches(const std::string& glob, const std::string& table) {
  return glob == table || fnmatch(glob.c_str(), table.c_str(), 0) == 0;
}

std::vector<std::string> read_events(Section& section) {
  using namespace event;
  std::vector<std::string> known = {kRefused,       kOverdue,       kWarned,    kRestated,
                                    kReplicaBehind, kPublishBehind, kTaskFailed};
  if (!section.has("on")) return known;
  std::vector<std::string> events = section.texts("on");
  const std::string hint = "give some of: " + join(known);
  if (events.empty()) section.reject("on", "'on' names no trouble", hint);
  for (const std::string& name : events) {
    if (!std::ranges::contains(known, name))
      section.reject("on", "'on' cannot have " + in_quotes(name), suggest(name, known, hint));
  }
  return events;
}

Result<Alert> read_alert(Section section, std::span<const Table> tables) {
  Alert alert{.on = read_events(section),
              .tables = section.texts("tables"),
              .webhook = section.text("webhook"),
              .command = section.texts("command"),
              .file = section.file(),
              .line = section.line()};
  alert.timeout = section.duration("timeout").value_or(alert.timeout);
  if (alert.webhook.empty() == alert.command.empty()) {
    section.reject("webhook", "an alert needs either 'webhook' or 'command'",
                   R"(add webhook = "${ALERT_URL}" or command = ["notify"], but not both)");
  }
  if (!alert.webhook.empty() && !alert.webhook.starts_with("http://") &&
      !alert.webhook.starts_with("https://"))
    section.reject("webhook", "'webhook' is not an HTTP URL", "start it with https://");
  for (const std::string& glob : alert.tables) {
    const auto is_meant = [&](const Table& table) { return matches(glob, table.name.text()); };
    if (std::ranges::any_of(tables, is_meant)) continue;
    section.reject("tables", "no table of varve.toml matches " + in_quotes(glob),
                   "write source/table or source/*");
  }
  TRY(section.finish());
  return alert;
}

}  // namespace

bool Alert::wants(std::string_view event, const std::string& table) const {
  const auto covers = [&](const std::string& glob) { return matches(glob, table); };
  return std::ranges::contains(on, event) &&
         (tables.empty() || std::ranges::any_of(tables, covers));
}

Result<std::vector<Alert>> read_alerts(Section& top, std::span<const Table> tables) {
  std::vector<Alert> alerts;
  for (Section& section : top.sections("alerts"))
    alerts.push_back(TRY(read_alert(std::move(section), tables)));
  return alerts;
}

}  // namespace varve::config
