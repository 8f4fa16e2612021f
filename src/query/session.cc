#include "query/session.h"

#include "duck/tokens.h"
#include "query/policy/grants.h"
#include "query/stage.h"
#include "query/statement.h"
#include "query/write/write.h"

namespace varve::query {
namespace {

// DuckDB knows only that it was interrupted; the watchdog knows why.
Error with_cause(Asker& asker, Error error) {
  const Status running = asker.watchdog().check();
  if (running || error.code == "write-not-loaded") return error;
  return running.error();
}

class StagedRows final : public duck::Rows {
 public:
  StagedRows(const std::shared_ptr<Asker>& asker, const Times& times)
      : asker_(asker), stage_(asker, times, Stage::Purpose::Run) {}

  Status start(std::string_view sql) {
    rows_ = TRY(stage_.run(sql));
    return {};
  }

  [[nodiscard]] const std::vector<duck::Field>& fields() const override { return rows_->fields(); }

  Result<std::optional<duck::Batch>> next() override {
    TRY(asker_->watchdog().check());
    auto batch = rows_->next();
    if (!batch) return fail(with_cause(*asker_, std::move(batch).error()));
    // An interrupted stream can look like one that has ended.
    if (!*batch) TRY(asker_->watchdog().check());
    return batch;
  }

 private:
  std::shared_ptr<Asker> asker_;
  Stage stage_;
  std::unique_ptr<duck::Rows> rows_;
};

// Null for a table that the owner made with SQL, which is DuckDB's to write.
Result<const Entry*> target_of(const Asker& asker, const std::optional<WriteStatement>& statement) {
  if (!statement) return nullptr;
  const Entry* entry = asker.find(statement->schema, statement->name);
  if (entry != nullptr || asker.user() == nullptr) return entry;
  return fail(asker.unknown_table(statement->schema, statement->name));
}

// For the owner, who may otherwise send several statements.
Status check_writes_come_alone(const Asker& asker, std::string_view sql) {
  const auto statements = duck::split_statements(sql);
  if (statements.size() == 1) return {};
  for (const std::string_view one : statements) {
    if (TRY(target_of(asker, read_write(one))) != nullptr)
      return fail(write_error("a write must be the only statement", "send it alone"));
  }
  return {};
}

Answer answer_of(Written written) {
  auto count =
      std::make_unique<duck::Sheet>(std::vector<duck::Sheet::Heading>{{"count", Type::Bigint}});
  count->add({written.rows});
  return {std::move(count), std::move(written)};
}

Result<Answer> answer(const std::shared_ptr<Asker>& asker, const std::string& sql,
                      const Times& times) {
  if (asker->user() == nullptr) TRY(check_writes_come_alone(*asker, sql));
  const auto statement = read_write(sql);
  if (const Entry* target = TRY(target_of(*asker, statement))) {
    return write(asker, *target, *statement, times).transform(answer_of);
  }
  auto rows = std::make_unique<StagedRows>(asker, times);
  const Status started = rows->start(sql);
  if (started) return Answer{std::move(rows)};
  // A user's tables held only the columns that the query names. With all, DuckDB can suggest one.
  if (asker->user() != nullptr && started.error().message.starts_with("Binder Error")) {
    TRY(Stage(asker, times, Stage::Purpose::Describe).describe(sql));
  }
  return fail(started.error());
}

}  // namespace

Result<std::unique_ptr<Session>> Session::open(history::Workspace workspace, Settings settings) {
  auto context = TRY(Context::open(std::move(workspace), settings, std::make_shared<WriteTurns>()));
  return std::unique_ptr<Session>(new Session(std::move(settings), std::move(context)));
}

Status Session::reload(history::Workspace workspace) {
  auto context =
      TRY(Context::open(std::move(workspace), settings_, this->context()->write_turns()));
  TRY(check_all_grants(*context));
  const std::scoped_lock lock(mutex_);
  context_.swap(context);
  return {};
}

Status Session::check_grants() const { return check_all_grants(*context()); }

std::shared_ptr<Context> Session::context() const {
  const std::scoped_lock lock(mutex_);
  return context_;
}

std::shared_ptr<const history::Workspace> Session::workspace() const {
  const auto current = context();
  return {current, &current->workspace()};
}

Result<Answer> Session::run(std::string_view sql, const Options& options) const {
  const auto asker = TRY(Asker::make(context(), options));
  const std::string statement = TRY(ready_statement(sql, options.parameters, false));
  return answer(asker, statement, options.times).transform_error([&](Error error) {
    return with_cause(*asker, std::move(error));
  });
}

Result<Description> Session::describe(std::string_view sql, const Options& options) const {
  const auto asker = TRY(Asker::make(context(), options));
  const std::string statement = TRY(ready_statement(sql, options.parameters, true));
  Description description{.parameters = TRY(count_parameters(sql))};
  if (TRY(target_of(*asker, read_write(statement))) != nullptr) return description;
  auto fields = Stage(asker, options.times, Stage::Purpose::Describe).describe(statement);
  if (!fields) return fail(with_cause(*asker, std::move(fields).error()));
  description.fields = std::move(*fields);
  return description;
}

Result<std::vector<history::ResultColumn>> Session::columns(const config::TableName& table,
                                                            const Options& options) const {
  const auto asker = TRY(Asker::make(context(), options));
  const Entry* entry = asker->find(table.sql_schema(), table.sql_table());
  if (entry == nullptr || entry->table == nullptr)
    return fail(asker->unknown_table(table.sql_schema(), table.sql_table()));
  return asker->columns(*entry->table, {.system = history::Period::as_of(options.times.system)});
}

Result<std::vector<Listed>> Session::catalog(const Options& options) const {
  return Stage(TRY(Asker::make(context(), options)), options.times, Stage::Purpose::Describe)
      .catalog();
}

}  // namespace varve::query
