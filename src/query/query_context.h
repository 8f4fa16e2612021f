// The state of one call of a Session: who is asking, what they can name, and which commit of each
// table they read.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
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
  QueryContext(std::shared_ptr<SessionState> session_state, const Options& options)
      : session_state_(std::move(session_state)),
        options_(options),
        watchdog_({options.time_limit, options.stop}),
        lease_(session_state_->relay(), call()) {}

  // Finds the user and the mark that the options name. Call it before all else.
  Status start();

  // Returns the current call, so changed that it is stopped when the query is cancelled or its time
  // is up.
  [[nodiscard]] Call call() const;

  // Returns the true cause of a failure. DuckDB knows only that it was interrupted, or could not
  // read.
  [[nodiscard]] Error with_cause(Error error) const;

  [[nodiscard]] SessionState& session_state() const { return *session_state_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }

  // Returns null for the owner.
  [[nodiscard]] const config::User* user() const { return user_; }

  // Returns the database that reads the history's files. The owner's SQL runs in it too.
  [[nodiscard]] Result<duck::Database> reader() const;

  // Only a user has workers.
  [[nodiscard]] worker::Team& workers() const { return sandbox_->workers(); }

  // Reads the mark that `times` names, if it names one, and returns them with its valid time as the
  // default. All other calls take only times that have come from here, as those of options() have.
  Result<Times> settle(Times times);

  // Returns null if there is no such name, or it is hidden from the user. A name with no schema is
  // sought along the search path.
  [[nodiscard]] const Entry* find(std::string_view schema, std::string_view name,
                                  const Times& times) const;
  [[nodiscard]] std::vector<const Entry*> entries(const Times& times) const;
  [[nodiscard]] std::span<const config::Table> tables(const Times& times) const {
    return names_.at(times.mark)->tables();
  }
  [[nodiscard]] Error unknown_table(std::string_view schema, std::string_view name,
                                    const Times& times) const;

  // Returns what a view of a table shows when no clause says otherwise.
  Result<Selection> selection_at(const Entry& entry, const Times& times);

  // Returns the same commit each time. It is safe to call from several threads.
  Result<std::shared_ptr<const table::Table>> open(const config::Table& table);

  // Lets reader() read the table's files, for as long as this context lives.
  Result<Stored> reach(const table::Table& table);

  // Returns a table's columns as the user may see them.
  Result<std::vector<ResultColumn>> columns(const Entry& entry, const Selection& selection);

  // Returns SQL for reader() that gives a table as its owner sees it. A wide table has only the
  // columns that the query `may_read`.
  Result<std::string> owners_sql(const Entry& entry, const Selection& selection,
                                 const std::function<bool(std::string_view)>& may_read);

  // Adds to a worker's job as much of a table as the user may see and `referenced` may need, and
  // returns the SQL that reads it.
  Result<std::string> add_copy(const config::Table& settings, const Selection& selection,
                               const duck::ReferencedColumns& referenced, worker::Job& job);

  // Returns the row filters of the user's grants. A user is not told what is wrong with one, as
  // that can name hidden columns.
  Result<std::vector<RowFilter>> filters(const Policy& policy, const table::Table& table);

  std::vector<std::optional<std::string>> values;  // They stand for the statement's placeholders.
  std::set<size_t> time_placeholders;              // Each of these is the time of a clause.
  std::map<Times, std::vector<Listed>> listings;   // It keeps what Scope::catalog() has found.

 private:
  [[nodiscard]] bool sees(const Entry& entry) const;
  [[nodiscard]] Status check_horizon(const table::Table& table, const Selection& selection) const;
  [[nodiscard]] Result<Policy> policy(const config::Table& settings, const table::Table& table,
                                      std::span<const ShownColumn> columns,
                                      const Selection& selection) const;
  Result<std::string> governed_sql(const Policy& rules, const table::Table& table,
                                   std::vector<ShownColumn> shown, const Sandbox::Subject& copied);

  std::shared_ptr<SessionState> session_state_;
  Options options_;
  std::map<std::string, std::shared_ptr<const Names>> names_;  // The keys are marks.
  const config::User* user_ = nullptr;
  std::shared_ptr<Sandbox> sandbox_;
  std::mutex mutex_;
  std::map<const config::Table*, std::shared_ptr<const table::Table>> tables_;
  Watchdog watchdog_;
  Relay::Lease lease_;
};

}  // namespace varve::query
