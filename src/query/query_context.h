// The state of one call of a Session: who is asking, what they can name, and which commit of each
// table they read.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "duck/referenced_columns.h"
#include "query/policy/policy.h"
#include "query/policy/sandbox.h"
#include "query/session_state.h"
#include "query/watchdog.h"

namespace varve::query {

class QueryContext {
 public:
  static Result<std::shared_ptr<QueryContext>> make(std::shared_ptr<SessionState> session_state,
                                                    const Options& options);
  QueryContext(std::shared_ptr<SessionState> session_state, const Options& options)
      : session_state_(std::move(session_state)), watchdog_(options.time_limit, options.stop) {}

  [[nodiscard]] SessionState& session_state() const { return *session_state_; }
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }

  // Returns null for the owner.
  [[nodiscard]] const config::User* user() const { return user_; }

  // These return the database that runs the user's SQL, and the one that reads the history's files
  // for them.
  [[nodiscard]] Result<duck::Database> database() const;
  [[nodiscard]] Result<duck::Database> reader() const;

  // Returns null if there is no such name, or it is hidden from the user.
  [[nodiscard]] const Entry* find(std::string_view schema, std::string_view name) const;
  [[nodiscard]] std::vector<const Entry*> entries() const;
  [[nodiscard]] Error unknown_table(std::string_view schema, std::string_view name) const;

  // Returns the same commit each time. It is safe to call from several threads.
  Result<std::shared_ptr<const table::Table>> open(const config::Table& table);

  // Returns a table's columns as the user may see them.
  Result<std::vector<ResultColumn>> columns(const config::Table& settings,
                                            const Selection& selection);

  // Returns SQL for database() that gives as much of a table as the user may see and `referenced`
  // may need.
  Result<std::string> rows_sql(const config::Table& settings, const Selection& selection,
                               const duck::ReferencedColumns& referenced);

  // Returns the row filters of the user's grants. A user is not told what is wrong with one, as
  // that can name hidden columns.
  Result<std::vector<RowFilter>> filters(const Policy& policy, const table::Table& table);

 private:
  [[nodiscard]] bool sees(const Entry& entry) const;
  [[nodiscard]] Result<Policy> policy(const config::Table& settings, const table::Table& table,
                                      std::span<const ShownColumn> columns,
                                      const Selection& selection) const;
  Result<std::string> governed_sql(const Policy& rules, const table::Table& table,
                                   std::span<const ShownColumn> shown, const Selection& selection);

  std::shared_ptr<SessionState> session_state_;
  const config::User* user_ = nullptr;
  std::shared_ptr<Sandbox> sandbox_;
  std::vector<std::shared_ptr<const Sandbox::Copy>> copies_;
  std::mutex mutex_;
  std::map<const config::Table*, std::shared_ptr<const table::Table>> tables_;
  Watchdog watchdog_;
};

}  // namespace varve::query
