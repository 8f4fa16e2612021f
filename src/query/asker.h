// One call of a Session, and who makes it: what they can name, and each table's commit.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "query/context.h"
#include "query/mentions.h"
#include "query/policy/policy.h"
#include "query/policy/sandbox.h"
#include "query/watchdog.h"

namespace varve::query {

class Asker {
 public:
  static Result<std::shared_ptr<Asker>> make(std::shared_ptr<Context> context,
                                             const Options& options);
  Asker(std::shared_ptr<Context> context, const Options& options)
      : context_(std::move(context)), watchdog_(options.time_limit, options.stop) {}

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }

  // Null for the owner.
  [[nodiscard]] const config::User* user() const { return user_; }

  // Where their SQL runs, and where the history's files are read for them.
  [[nodiscard]] Result<duck::Database> database() const;
  [[nodiscard]] Result<duck::Database> reader() const;

  // Null if there is no such name, or it is hidden from them.
  [[nodiscard]] const Entry* find(std::string_view schema, std::string_view name) const;
  [[nodiscard]] std::vector<const Entry*> entries() const;
  [[nodiscard]] Error unknown_table(std::string_view schema, std::string_view name) const;

  // The same commit each time. Safe to call from several threads.
  Result<std::shared_ptr<const history::Table>> open(const config::Table& table);

  // Of a table, as they may see it.
  Result<std::vector<history::ResultColumn>> columns(const config::Table& settings,
                                                     const history::Selection& selection);

  // SQL for database() that gives as much of a table as they may see and `mentions` may need.
  Result<std::string> rows_sql(const config::Table& settings, const history::Selection& selection,
                               const Mentions& mentions);

  // Of a user's grants. A user is not told what is wrong with one, as that can name hidden columns.
  Result<std::vector<RowFilter>> filters(const Policy& policy, const history::Table& table);

 private:
  [[nodiscard]] bool sees(const Entry& entry) const;
  [[nodiscard]] Result<Policy> policy(const config::Table& settings, const history::Table& table,
                                      std::span<const history::ShownColumn> columns,
                                      const history::Selection& selection) const;
  Result<std::string> governed_sql(const Policy& rules, const history::Table& table,
                                   std::span<const history::ShownColumn> shown,
                                   const history::Selection& selection);

  std::shared_ptr<Context> context_;
  const config::User* user_ = nullptr;
  std::shared_ptr<Sandbox> sandbox_;
  std::vector<std::shared_ptr<const Sandbox::Copy>> copies_;
  std::mutex mutex_;
  std::map<const config::Table*, std::shared_ptr<const history::Table>> tables_;
  Watchdog watchdog_;
};

}  // namespace varve::query
