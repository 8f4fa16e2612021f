#include "query/session.h"

#include "duck/tokens.h"
#include "query/binder.h"
#include "query/policy/grants.h"
#include "query/statement.h"
#include "query/write/write.h"

namespace varve::query {
namespace {

// DuckDB knows only that it was interrupted; the watchdog knows why.
Error with_cause(QueryContext& context, Error error) {
  const Status running = context.watchdog().check();
  if (running || error.code == "write-not-loaded") return error;
  return running.error();
}

class BoundRows final : public duck::Rows {
 public:
  BoundRows(const std::shared_ptr<QueryContext>& context, const Times& times)
      : context_(context), binder_(context, times, StatementBinder::Purpose::Run) {}

  Status start(std::string_view sql) {
    rows_ = TRY(binder_.run(sql));
    return {};
  }

  [[nodiscard]] const std::vector<duck::Field>& fields() const override { return rows_->fields(); }

  Result<std::optional<duck::Batch>> next() override {
    TRY(context_->watchdog().check());
    auto batch = rows_->next();
    if (!batch) return fail(with_cause(*context_, std::move(batch).error()));
    // An interrupted stream can look like one that has ended.
    if (!*batch) TRY(context_->watchdog().check());
    return batch;
  }

 private:
  std::shared_ptr<QueryContext> context_;
  StatementBinder binder_;
  std::unique_ptr<duck::Rows> rows_;
};

// Returns null for a table that the owner made with SQL, which is DuckDB's to write.
Result<const Entry*> target_of(const QueryContext& context,
                               const std::optional<WriteStatement>& statement) {
  if (!statement) return nullptr;
  const Entry* entry = context.find(statement->schema, statement->name);
  if (entry != nullptr || context.user() == nullptr) return entry;
  return fail(context.unknown_table(statement->schema, statement->name));
}

// This matters for the owner, who may otherwise send several statements.
Status check_writes_come_alone(const QueryContext& context, std::string_view sql) {
  const auto statements = duck::split_statements(sql);
  if (statements.size() == 1) return {};
  for (const std::string_view one : statements) {
    if (TRY(target_of(context, read_write(one))) != nullptr)
      return fail(write_error("a write must be the only statement", "send it alone"));
  }
  return {};
}

Answer answer_of(Written written) {
  auto count = std::make_unique<duck::InMemoryTable>(
      std::vector<duck::InMemoryTable::Heading>{{"count", Type::Bigint}});
  count->add({written.rows});
  return {std::move(count), std::move(written)};
}

Result<Answer> answer(const std::shared_ptr<QueryContext>& context, const std::string& sql,
                      const Times& times) {
  if (context->user() == nullptr) TRY(check_writes_come_alone(*context, sql));
  const auto statement = read_write(sql);
  if (const Entry* target = TRY(target_of(*context, statement))) {
    return write(context, *target, *statement, times).transform(answer_of);
  }
  auto rows = std::make_unique<BoundRows>(context, times);
  const Status started = rows->start(sql);
  if (started) return Answer{std::move(rows)};
  // A user's tables held only the columns that the query names. With all, DuckDB can suggest one.
  if (context->user() != nullptr && started.error().message.starts_with("Binder Error")) {
    TRY(StatementBinder(context, times, StatementBinder::Purpose::Describe).describe(sql));
  }
  return fail(started.error());
}

}  // namespace

Result<std::unique_ptr<Session>> Session::open(table::Workspace workspace, Settings settings) {
  auto session_state =
      TRY(SessionState::open(std::move(workspace), settings, std::make_shared<WriteTurns>()));
  return std::unique_ptr<Session>(new Session(std::move(settings), std::move(session_state)));
}

Status Session::reload(table::Workspace workspace) {
  auto session_state = TRY(
      SessionState::open(std::move(workspace), settings_, this->session_state()->write_turns()));
  TRY(check_all_grants(*session_state));
  const std::scoped_lock lock(mutex_);
  session_state_.swap(session_state);
  return {};
}

Status Session::check_grants() const { return check_all_grants(*session_state()); }

std::shared_ptr<SessionState> Session::session_state() const {
  const std::scoped_lock lock(mutex_);
  return session_state_;
}

std::shared_ptr<const table::Workspace> Session::workspace() const {
  const auto current = session_state();
  return {current, &current->workspace()};
}

Result<Answer> Session::run(std::string_view sql, const Options& options) const {
  const auto context = TRY(QueryContext::make(session_state(), options));
  const std::string statement = TRY(ready_statement(sql, options.parameters, false));
  return answer(context, statement, options.times).transform_error([&](Error error) {
    return with_cause(*context, std::move(error));
  });
}

Result<Description> Session::describe(std::string_view sql, const Options& options) const {
  const auto context = TRY(QueryContext::make(session_state(), options));
  const std::string statement = TRY(ready_statement(sql, options.parameters, true));
  Description description{.parameters = TRY(count_parameters(sql))};
  if (TRY(target_of(*context, read_write(statement))) != nullptr) return description;
  auto fields = StatementBinder(context, options.times, StatementBinder::Purpose::Describe)
                    .describe(statement);
  if (!fields) return fail(with_cause(*context, std::move(fields).error()));
  description.fields = std::move(*fields);
  return description;
}

Result<std::vector<ResultColumn>> Session::columns(const config::TableName& table,
                                                   const Options& options) const {
  const auto context = TRY(QueryContext::make(session_state(), options));
  const Entry* entry = context->find(table.sql_schema(), table.sql_table());
  if (entry == nullptr || entry->table == nullptr)
    return fail(context->unknown_table(table.sql_schema(), table.sql_table()));
  return context->columns(*entry->table, {.system = Period::as_of(options.times.system)});
}

Result<std::vector<Listed>> Session::catalog(const Options& options) const {
  return StatementBinder(TRY(QueryContext::make(session_state(), options)), options.times,
                         StatementBinder::Purpose::Describe)
      .catalog();
}

}  // namespace varve::query
