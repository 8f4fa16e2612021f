// Describing and running a connection's statements.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/in_memory_table.h"
#include "server/postgres/connection.h"
#include "server/postgres/copy.h"
#include "server/postgres/dialect.h"
#include "server/postgres/inference.h"
#include "server/postgres/parameters.h"

namespace varve::server::postgres {
namespace {

constexpr size_t kMostLookUps = 256;  // One statement looks up at most this many tables.

constexpr std::string_view kRefusals[] = {"login-revoked", "not-allowed", "not-supported",
                                          "read-only"};

using Headings = std::vector<duck::InMemoryTable::Heading>;

std::unique_ptr<duck::Rows> show(const Settings& settings, const std::string& name) {
  if (name != "all") {
    auto in_memory = std::make_unique<duck::InMemoryTable>(Headings{{name}});
    in_memory->add({settings.get(name)});
    return in_memory;
  }
  auto in_memory = std::make_unique<duck::InMemoryTable>(Headings{{"name"}, {"setting"}});
  for (const auto& [each, value] : settings.all()) in_memory->add({each, value});
  return in_memory;
}

}  // namespace

Error Connection::logged(std::string_view sql, Error error) {
  if (std::ranges::contains(kRefusals, error.code)) service_.log_refusal(login_.caller, sql, error);
  return error;
}

Result<Statement> Connection::parse(std::string_view sql) {
  return Statement::parse(sql).transform_error(std::bind_front(&Connection::logged, this, sql));
}

Status Connection::check(const Statement& statement) {
  const Status allowed =
      service_.still_admits(login_.caller.user, login_.verifier)
          ? transaction_.permits(statement)
          : fail(usage_error("login-revoked", "the user was removed, or the password changed",
                             "log in again"));
  return allowed ? allowed : fail(logged(statement.sql, allowed.error()));
}

// Asks as the user, so a hidden table or column is like one that does not exist.
ColumnsOf Connection::column_finder() {
  using Columns = ColumnsOf::result_type;
  return [this, known = std::map<std::string, Columns>()](const std::string& table) mutable {
    if (known.contains(table)) return known[table];
    if (known.size() == kMostLookUps) return Columns();
    const auto described = service_.session().describe(
        "FROM " + table, {.user = login_.caller.user,
                          .times = transaction_.settings().times(),
                          .time_limit = service_.limits().query_timeout});
    return known[table] = described ? Columns(described->fields) : std::nullopt;
  };
}

std::string Connection::engine_sql(const Statement& statement, const ColumnsOf& columns_of) {
  Identity identity{login_.caller.user, login_.database, client_.process, transaction_.settings()};
  for (const auto& [name, portal] : portals_) {
    if (!name.empty()) identity.cursors.push_back(name);
  }
  return qualify(translate(statement.query, identity), identity.settings.search_path(), columns_of);
}

void Connection::infer(Prepared& prepared, bool thorough) {
  if (!std::ranges::contains(prepared.types, kUnspecified)) return;
  const ColumnsOf columns_of = column_finder();
  infer_types(engine_sql(prepared.statement, columns_of), columns_of, thorough, prepared.types);
}

Request Connection::request_for(const Portal& portal) {
  const Settings& settings = transaction_.settings();
  const Statement& statement = portal.prepared->statement;
  login_.caller.application = *settings.get("application_name");
  client_.run_under(portal.stop);
  return {.sql = engine_sql(statement, column_finder()),
          .as_sent = statement.sql,
          .options = {.times = settings.times(),
                      .parameters = portal.parameters,
                      .time_limit = settings.statement_timeout(),
                      .stop = portal.stop.get_token()}};
}

Result<std::vector<duck::Field>> Connection::fields_of(const std::shared_ptr<Prepared>& prepared) {
  const Statement& statement = prepared->statement;
  if (!statement.returns_rows()) return {};
  Portal trial{prepared};
  if (statement.kind != Statement::Read) return TRY(open(trial))->fields();
  for (size_t i = 0; i < statement.parameters; ++i) {
    trial.parameters.push_back(TRY(read_parameter(prepared->types[i], false, {})));
  }
  return TRY(service_.describe(login_.caller, request_for(trial))).fields;
}

Status Connection::describe_statement(const std::shared_ptr<Prepared>& prepared) {
  const Statement& statement = prepared->statement;
  TRY(check(statement));
  infer(*prepared, true);
  const auto fields = TRY(fields_of(prepared));
  prepared->row_types = TRY(column_types_of(fields));
  {
    const auto message = out_.message('t');
    out_.int16(prepared->types.size());
    for (const Oid type : prepared->types) out_.int32(type == kUnspecified ? kText : type);
  }
  statement.returns_rows() ? write_description(out_, fields, {}) : out_.empty_message('n');
  return {};
}

// The query starts here, so that the columns described are those of the commit that it reads.
Status Connection::describe_portal(Portal& portal) {
  if (!portal.prepared->statement.returns_rows()) {
    out_.empty_message('n');
    return {};
  }
  TRY(check(portal.prepared->statement));
  const Cursor* cursor = TRY(open(portal));
  portal.prepared->row_types = cursor->types();
  portal.described = true;
  write_description(out_, cursor->fields(), portal.formats);
  return {};
}

Result<Cursor*> Connection::open(Portal& portal) {
  const Statement::Kind kind = portal.prepared->statement.kind;
  const std::string& name = portal.prepared->statement.name;
  Portal* source = &portal;
  if (kind == Statement::Fetch || kind == Statement::Move) {
    source = TRY(this->portal(name)).get();
    if (source->prepared->statement.kind != Statement::Read) {
      return fail(usage_error("unknown-portal", in_quotes(name) + " is not a cursor",
                              "name one that DECLARE made"));
    }
  }
  if (!source->cursor) {
    source->cursor = TRY(Cursor::open(
        kind == Statement::Show ? show(transaction_.settings(), name)
                                : TRY(service_.run(login_.caller, request_for(*source))).rows));
  }
  if (!portal.formats.suit(source->cursor->types().size())) {
    return fail(bad_message("the result formats do not match the columns"));
  }
  client_.run_under(source->stop);
  return &*source->cursor;
}

Status Connection::execute(Portal& portal, uint64_t most_rows) {
  const Statement& statement = portal.prepared->statement;
  TRY(check(statement));
  if (statement.returns_rows()) return send_rows(portal, most_rows);
  if (statement.kind != Statement::Empty && std::exchange(portal.finished, true)) {
    return fail(usage_error("unknown-portal", "the portal has run already", "bind it again"));
  }
  switch (statement.kind) {
    case Statement::Empty:
      out_.empty_message('I');
      return {};
    case Statement::Move:
      return send_rows(portal, 0);
    case Statement::Copy:
      return complete(copy_out(portal));
    case Statement::Declare:
      return complete(declare(portal));
    case Statement::Write:
      return complete(write(portal));
    default:
      return complete(steer(statement));
  }
}

Status Connection::send_rows(Portal& portal, uint64_t most_rows) {
  const Statement& statement = portal.prepared->statement;
  Cursor* cursor = TRY(open(portal));
  const auto& told = portal.prepared->row_types;
  if (statement.returns_rows() && !std::exchange(portal.described, true) && told &&
      !std::ranges::equal(*told, cursor->types(), {}, &ColumnType::oid, &ColumnType::oid)) {
    return fail(usage_error("columns-changed", "cached plan must not change result type",
                            "prepare the statement again, and cast any untyped parameter"));
  }
  uint64_t sent = 0;
  while (portal.taken < statement.count && TRY(cursor->advance()) == Next::Ready) {
    ++portal.taken;
    if (statement.returns_rows()) {
      const auto message = out_.message('D');
      cursor->write_cells(out_, portal.formats);
    }
    TRY(send_if_full());
    if (++sent != most_rows) continue;
    out_.empty_message('s');
    return {};
  }
  return complete(statement.kind == Statement::Show ? statement.tag
                                                    : fmt::format("{} {}", statement.tag, sent));
}

Result<std::string> Connection::copy_out(Portal& portal) {
  const CopyFormat& format = portal.prepared->statement.copy;
  Cursor* cursor = TRY(open(portal));
  start_copy(out_, *cursor, format);
  while (TRY(cursor->advance()) == Next::Ready) {
    copy_row(out_, *cursor, format, portal.taken++ == 0);
    TRY(send_if_full());
  }
  end_copy(out_, format, portal.taken == 0);
  return fmt::format("COPY {}", portal.taken);
}

Result<std::string> Connection::declare(const Portal& portal) {
  const Statement& statement = portal.prepared->statement;
  if (!statement.hold && !transaction_.is_open()) {
    return fail(usage_error("no-transaction", "a cursor needs a transaction",
                            "send BEGIN first, or declare it WITH HOLD"));
  }
  const auto query = std::make_shared<Prepared>(statement);
  query->statement.kind = Statement::Read;
  query->statement.tag = "SELECT";
  const auto cursor = std::make_shared<Portal>(query, portal.parameters);
  cursor->kept = !transaction_.is_open();
  TRY(open(*cursor));
  TRY(add_portal(statement.name, cursor));
  return statement.tag;
}

Result<std::string> Connection::write(const Portal& portal) {
  const auto written = TRY(service_.run(login_.caller, request_for(portal))).written;
  if (!written) return "SELECT 0";
  if (written->rows > 0) transaction_.note_write();
  return fmt::format("{}{} {}", written->verb, written->verb == "INSERT" ? " 0" : "",
                     written->rows);
}

Result<std::string> Connection::steer(const Statement& statement) {
  const Statement::Kind kind = statement.kind;
  if (kind == Statement::Deallocate) {
    TRY(prepared(statement.name));
    prepared_.erase(statement.name);
  }
  if (kind == Statement::Close) {
    TRY(portal(statement.name));
    portals_.erase(statement.name);
  }
  if (kind == Statement::DeallocateAll || kind == Statement::DiscardAll) {
    std::erase_if(prepared_, [](const auto& entry) { return !entry.first.empty(); });
  }
  if (kind == Statement::CloseAll || kind == Statement::DiscardAll) portals_.clear();
  if (kind == Statement::Commit || kind == Statement::Rollback) {
    end_portals(kind == Statement::Commit && !transaction_.has_failed());
  }
  const auto tag = transaction_.apply(statement);
  return tag ? tag : fail(logged(statement.sql, tag.error()));
}

Status Connection::complete(const Result<std::string>& tag) {
  if (!tag) return fail(tag.error());
  const auto message = out_.message('C');
  out_.string(*tag);
  return {};
}

}  // namespace varve::server::postgres
