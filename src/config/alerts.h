// The [[alerts]] sections of varve.toml: who is told of which troubles.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/table.h"

namespace varve::config {

// The kinds of trouble, as `on` names them.
namespace event {
inline constexpr const char* kRefused = "refused";
inline constexpr const char* kOverdue = "overdue";
inline constexpr const char* kWarned = "warned";
inline constexpr const char* kRestated = "restated";
inline constexpr const char* kReplicaBehind = "replica-behind";
inline constexpr const char* kPublishBehind = "publish-behind";
inline constexpr const char* kTaskFailed = "task-failed";
}  // namespace event

struct Alert {
  std::vector<std::string> on;
  std::vector<std::string> tables;  // These are globs. If there are none, all tables count.
  std::string webhook;              // It is often a secret, and no message may show it.
  std::vector<std::string> command;
  Duration timeout = 10 * kSecond;
  std::string file;  // `file` and `line` say where the section is.
  uint64_t line = 0;

  [[nodiscard]] bool wants(std::string_view event, const std::string& table) const;
};

Result<std::vector<Alert>> read_alerts(Section& top, std::span<const Table> tables);

}  // namespace varve::config
