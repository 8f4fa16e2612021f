// Keeps the receivers of [[alerts]] told, for as long as one command runs.
//
// No failure here fails the command. Each is a warning, and what was not done is done by a later
// command. A project with no alerts pays nothing.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "alert/courier.h"
#include "alert/troubles.h"

namespace varve::alert {

// It is safe to use from several threads.
class Alerter {
 public:
  // Starts sending what earlier commands left. It is for a command that is about to load `tables`,
  // which with the workspace must outlive it.
  Alerter(const table::Workspace& workspace, std::vector<const config::Table*> tables,
          std::function<void(const Error&)> warn);

  // Waits for the alerts that are owed, but for each receiver no longer than its timeout allows.
  ~Alerter();

  // Looks at the tables that were loaded. Of those that are `settled`, the load saw every file that
  // can be refused, so a refusal that it did not make again is over.
  void after_load(const std::set<std::string>& loaded, const std::set<std::string>& settled);

  // Looks at the tables whose deliveries may have become overdue. It is cheap to call often.
  void after_waiting();

  // Notes troubles that only the command knows of, such as a failure.
  void tell(std::span<const Finding> findings);

 private:
  struct Look {
    const config::Table* settings;
    bool is_settled = false;
    bool minds_clock = true;
  };

  void look_at(std::span<const Look> looks);
  Status record_looks(std::span<const Look> looks);
  void conclude(const Status& recorded);
  [[nodiscard]] bool is_wanted(const char* event, const config::Table& table) const;

  const table::Workspace& workspace_;
  std::vector<const config::Table*> tables_;
  std::function<void(const Error&)> warn_;
  Book book_;
  std::mutex mutex_;
  std::map<const config::Table*, Instant> next_look_;
  std::set<std::string> warned_;  // A failure that goes on is told once.
  std::deque<Courier> couriers_;
};

}  // namespace varve::alert
