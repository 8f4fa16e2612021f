#include <fmt/format.h>

#include <cerrno>

#include "base/text.h"
#include "duck/adbc.h"
#include "duck/schema.h"
#include "duck/sql.h"
#include "duck/tokens.h"

namespace varve::duck {
namespace {

class Statement {
 public:
  Statement() = default;
  Statement(const Statement&) = delete;
  ~Statement() {
    if (statement_.private_data != nullptr) std::ignore = call(AdbcStatementRelease, &statement_);
  }

  Status open(Connection::State& state) {
    return call(AdbcStatementNew, &state.connection, &statement_);
  }

  // All statements but the last are run immediately.
  Status prepare(Connection::State& state, const std::string& sql) {
    TRY(open(state));
    return call(AdbcStatementSetSqlQuery, &statement_, sql.c_str());
  }

  AdbcStatement* get() { return &statement_; }

 private:
  AdbcStatement statement_{};
};

// Releases the schema.
Result<std::vector<Field>> take_fields(ArrowSchema& schema) {
  auto fields = read_fields(schema);
  schema.release(&schema);
  return fields;
}

class Stream final : public Rows {
 public:
  explicit Stream(std::shared_ptr<Connection::State> state) : state_(std::move(state)) {}
  ~Stream() override {
    if (stream_.release != nullptr) stream_.release(&stream_);
  }

  Status start(const std::string& sql) {
    sql_ = sql;
    TRY(statement_.prepare(*state_, sql));
    TRY(call(AdbcStatementExecuteQuery, statement_.get(), &stream_, nullptr));
    ArrowSchema schema{};
    if (stream_.get_schema(&stream_, &schema) != 0 || schema.release == nullptr) return failure();
    fields_ = TRY(take_fields(schema));
    return {};
  }

  [[nodiscard]] const std::vector<Field>& fields() const override { return fields_; }

  Result<std::optional<Batch>> next() override {
    if (ended_) return std::nullopt;
    ArrowArray array{};
    const bool failed = stream_.get_next(&stream_, &array) != 0;
    ended_ = failed || array.release == nullptr;
    if (failed) return fail(true_cause(failure().error()));
    if (ended_) return std::nullopt;
    return Batch(fields_, array);
  }

 private:
  std::unexpected<Error> failure() {
    const char* message = stream_.get_last_error(&stream_);
    return fail(error_from_duckdb(message != nullptr ? message : "the query failed"));
  }

  // A thread of DuckDB's that fails interrupts the others, and a stream can then report that in
  // place of the failure. Under an aggregate nothing is streamed, so the query fails again,
  // plainly.
  [[nodiscard]] Error true_cause(Error error) const {
    if (error.code != "cancelled" || state_->interrupted) return error;
    Stream again(state_);
    const Status ran = again.start(
        fmt::format("FROM ({}\n) SELECT max(hash(COLUMNS(*)))", split_statements(sql_).back()));
    if (!ran && !ran.error().message.starts_with("Parser Error")) return ran.error();
    return usage_error("bad-query", "the query failed part of the way through", "run it again");
  }

  std::shared_ptr<Connection::State> state_;
  std::string sql_;
  Statement statement_;
  ArrowArrayStream stream_{};
  std::vector<Field> fields_;
  bool ended_ = false;
};

// Rows as an Arrow stream. DuckDB takes a failed stream for an ended one, so the error is kept.
struct Feed {
  Rows& rows;
  Status status;

  static Feed& of(ArrowArrayStream* stream) { return *static_cast<Feed*>(stream->private_data); }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* schema) {
    describe_fields(of(stream).rows.fields(), *schema);
    return 0;
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* array) {
    *array = {};
    auto batch = of(stream).rows.next();
    if (!batch) {
      of(stream).status = fail(batch.error());
      return EIO;
    }
    if (*batch) std::move(**batch).move_to(*array);
    return 0;
  }

  ArrowArrayStream stream() {
    return {get_schema, get_next, [](ArrowArrayStream*) { return "the rows failed"; },
            [](ArrowArrayStream* released) { released->release = nullptr; }, this};
  }
};

std::string on_one_line(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : split(text, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return join(lines, " ");
}

std::string create_table_sql(const TableName& name, const std::vector<Field>& fields) {
  std::vector<std::string> columns;
  columns.reserve(fields.size());
  for (const auto& field : fields) columns.push_back(field.name);
  columns = distinct_names(columns);
  for (size_t i = 0; i < fields.size(); ++i) {
    columns[i] = identifier(columns[i]) + " " + fields[i].type_name();
  }
  return fmt::format("CREATE TABLE {} ({})", name.sql(), join(columns));
}

}  // namespace

// ADBC passes on only the message, which starts with DuckDB's name for the kind of error.
Error error_from_duckdb(std::string_view message) {
  constexpr std::string_view kExcerpt = "\n\nLINE ";
  const size_t excerpt = std::min(message.find(kExcerpt), message.size());
  std::string text = on_one_line(message.substr(0, excerpt));
  if (text.starts_with("INTERRUPT Error") || text.starts_with("Interrupted")) {
    return usage_error("cancelled", "the query was cancelled", "run it again");
  }
  if (text.starts_with("Out of Memory Error")) {
    return usage_error("out-of-memory", "the query needs more memory than it may have",
                       "ask for fewer rows or columns");
  }
  if (text.starts_with("IO Error") || text.starts_with("HTTP Error")) {
    return storage_error("query-storage", std::move(text),
                         "run the query again; if a file of the history is at fault, run "
                         "`varve verify`");
  }
  Error error = usage_error("bad-query", std::move(text), "mend the query");
  if (excerpt < message.size()) {
    error.line =
        parse_integer(split(message.substr(excerpt + kExcerpt.size()), ':')[0]).value_or(0);
  }
  return error;
}

std::string TableName::sql() const {
  return fmt::format("{}.{}.{}", identifier(catalog), identifier(schema), identifier(table));
}

Connection::State::~State() {
  if (connection.private_data != nullptr) std::ignore = call(AdbcConnectionRelease, &connection);
}

Status Connection::execute(const std::string& sql) const {
  return TRY(query(sql))->for_each([](const Batch&, size_t) { return Status(); });
}

Result<std::unique_ptr<Rows>> Connection::query(const std::string& sql) const {
  auto stream = std::make_unique<Stream>(state_);
  TRY(stream->start(sql));
  return stream;
}

Result<std::string> Connection::scalar(const std::string& sql) const {
  const auto rows = TRY(TRY(query(sql))->texts());
  return rows.empty() ? "" : rows[0][0].value_or("");
}

Status Connection::create_table(const TableName& name, Rows& rows) const {
  TRY(execute(create_table_sql(name, rows.fields())));
  return append(name, rows);
}

Status Connection::append(const TableName& name, Rows& rows) const {
  Feed feed{rows};
  Statement statement;
  TRY(statement.open(*state_));
  for (const auto& [option, value] : {std::pair<const char*, const char*>{
                                          ADBC_INGEST_OPTION_TARGET_CATALOG, name.catalog.c_str()},
                                      {ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, name.schema.c_str()},
                                      {ADBC_INGEST_OPTION_TARGET_TABLE, name.table.c_str()},
                                      {ADBC_INGEST_OPTION_MODE, ADBC_INGEST_OPTION_MODE_APPEND}}) {
    TRY(call(AdbcStatementSetOption, statement.get(), option, value));
  }
  ArrowArrayStream stream = feed.stream();
  TRY(call(AdbcStatementBindStream, statement.get(), &stream));
  const Status copied = call(AdbcStatementExecuteQuery, statement.get(), nullptr, nullptr);
  return feed.status ? copied : feed.status;
}

void Connection::interrupt() const {
  state_->interrupted = true;
  std::ignore = call(AdbcConnectionCancel, &state_->connection);
}

}  // namespace varve::duck
