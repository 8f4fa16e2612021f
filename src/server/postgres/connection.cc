// Handling a connection's messages. What a statement does is in execution.cc.
#include "server/postgres/connection.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/token_tree.h"
#include "server/postgres/errors.h"
#include "server/postgres/parameters.h"

namespace varve::server::postgres {
namespace {

constexpr size_t kMostPrepared = 1000;
constexpr size_t kMostPortals = 32;
// The SQL of all prepared statements may be this many times max_message.
constexpr size_t kPreparedMessages = 4;

bool ends_connection(const Error& error) {
  return error.code == "connection-lost" || error.code == "login-revoked";
}

std::unexpected<Error> too_many(std::string_view what) {
  return fail(usage_error("too-many-prepared",
                          fmt::format("this connection holds too many {}", what),
                          "close those that are no longer needed"));
}

std::unexpected<Error> exists(const std::string& what, std::string_view name) {
  return fail(usage_error(what + "-exists", fmt::format("{} {} exists", what, in_quotes(name)),
                          "close it first"));
}

template <class Map>
Result<typename Map::mapped_type> find_named(const Map& map, const std::string& what,
                                             std::string_view name) {
  if (const auto found = map.find(name); found != map.end()) return found->second;
  return fail(usage_error("unknown-" + what,
                          fmt::format("there is no {} {}", what, in_quotes(name)),
                          "make it first; a portal or cursor lasts only for its transaction"));
}

}  // namespace

Status Connection::serve() {
  {
    const auto message = out_.message('K');
    out_.int32(client_.process).bytes(client_.secret);
  }
  for (const Error& notice : login_.notices) write_error(out_, notice, Severity::Notice);
  TRY(handle(Sync{}));
  while (!leaving_) {
    const config::Serve limits = service_.limits();
    const Frame frame =
        TRY(read_frame(client_.socket, limits.max_message, steady_now() + limits.idle_timeout));
    if (!skipping_ || frame.type == 'S' || frame.type == 'X') TRY(take(frame));
    TRY(send_if_full());
  }
  return {};
}

Status Connection::take(const Frame& frame) {
  const auto message = parse_message(frame.type, frame.body);
  if (!message && message.error().code == "bad-message") return fail(message.error());
  const Status handled = message.and_then([this](const Message& parsed) {
    return std::visit([this](const auto& one) { return handle(one); }, parsed);
  });
  client_.idle();
  if (handled || ends_connection(handled.error())) return handled;

  write_error(out_, handled.error(), Severity::Error);
  transaction_.note_failure();
  if (frame.type == 'Q') return handle(Sync{});
  skipping_ = true;
  return send();
}

Status Connection::send() {
  return client_.socket.write(out_.take(), service_.limits().query_timeout);
}

Result<std::shared_ptr<Connection::Prepared>> Connection::prepared(std::string_view name) const {
  return find_named(prepared_, "statement", name);
}

Result<std::shared_ptr<Connection::Portal>> Connection::portal(std::string_view name) const {
  return find_named(portals_, "portal", name);
}

Status Connection::add_portal(std::string_view name, std::shared_ptr<Portal> portal) {
  if (portals_.contains(name)) return exists("portal", name);
  if (portals_.size() >= kMostPortals) return too_many("portals and cursors");
  portals_.emplace(name, std::move(portal));
  return {};
}

void Connection::end_portals(bool committed) {
  for (const auto& [name, portal] : portals_) {
    const Statement& statement = portal->prepared->statement;
    portal->kept |= committed && statement.kind == Statement::Read && statement.hold;
  }
  std::erase_if(portals_, [](const auto& entry) { return !entry.second->kept; });
}

Status Connection::handle(const Query& message) {
  prepared_.erase("");
  portals_.erase("");
  auto statements = duck::TokenTree(message.sql).statements();
  if (statements.empty()) statements.emplace_back();
  for (const duck::TokenTree& sql : statements) {
    Portal portal{std::make_shared<Prepared>(TRY(parse(sql)))};
    if (portal.prepared->statement.returns_rows()) TRY(describe_portal(portal));
    TRY(execute(portal, 0));
    TRY(send_if_full());
  }
  return handle(Sync{});
}

Status Connection::handle(const Parse& message) {
  if (message.statement.empty()) prepared_.erase("");
  if (prepared_.contains(message.statement)) return exists("statement", message.statement);
  size_t held = 0;
  for (const auto& [name, other] : prepared_) held += name.size() + other->statement.sql.size();
  if (prepared_.size() >= kMostPrepared ||
      held / kPreparedMessages > service_.limits().max_message) {
    return too_many("prepared statements");
  }
  const auto statements = duck::TokenTree(message.sql).statements();
  if (statements.size() > 1) {
    return fail(usage_error("bad-statement", "a prepared statement cannot hold several",
                            "send them one at a time"));
  }
  Prepared made(TRY(parse(statements.empty() ? duck::TokenTree() : statements[0])));
  made.types = message.types;
  made.types.resize(std::max(made.types.size(), made.statement.parameters));
  prepared_.emplace(message.statement, std::make_shared<Prepared>(std::move(made)));
  out_.empty_message('1');
  return {};
}

Status Connection::handle(const Bind& message) {
  if (message.portal.empty()) portals_.erase("");
  Portal made{.prepared = TRY(prepared(message.statement)), .formats = message.result_formats};
  const std::vector<Oid>& types = made.prepared->types;
  if (message.values.size() != types.size() || !message.formats.suit(types.size())) {
    return fail(
        bad_message(fmt::format("the statement takes {}, and was given {}",
                                counted(types.size(), "parameter"), message.values.size())));
  }
  // Text with no type takes that of its place as the statement runs, so most need no inferring.
  const Statement& statement = made.prepared->statement;
  const bool needs_types =
      statement.needs_types && transaction_.settings().get("varve.dialect") == "duckdb";
  for (size_t i = 0; i < statement.parameters; ++i) {
    const bool is_binary = message.formats.is_binary(i);
    if (types[i] == pg::kUnspecified && (is_binary || needs_types)) infer(*made.prepared);
    made.arguments.push_back(TRY(read_argument(types[i], is_binary, message.values[i])));
  }
  TRY(add_portal(message.portal, std::make_shared<Portal>(std::move(made))));
  out_.empty_message('2');
  return {};
}

Status Connection::handle(const Describe& message) {
  if (message.is_portal) return describe_portal(*TRY(portal(message.name)));
  return describe_statement(TRY(prepared(message.name)));
}

Status Connection::handle(const Close& message) {
  const std::string name(message.name);
  message.is_portal ? portals_.erase(name) : prepared_.erase(name);
  out_.empty_message('3');
  return {};
}

Status Connection::handle(const Execute& message) {
  // The portal is held here, since the statement may close every portal.
  const std::shared_ptr<Portal> held = TRY(portal(message.portal));
  Status executed = execute(*held, message.most_rows);
  if (!executed) portals_.erase(std::string(message.portal));
  return executed;
}

Status Connection::handle(Sync) {
  skipping_ = false;
  transaction_.note_sync();
  if (!transaction_.is_open()) end_portals(true);
  Settings::Named now = transaction_.settings().reported();
  for (const auto& setting : now) {
    if (std::ranges::contains(reported_, setting)) continue;
    const auto message = out_.message('S');
    out_.string(setting.first).string(setting.second);
  }
  reported_ = std::move(now);
  {
    const auto message = out_.message('Z');
    out_.byte(transaction_.status());
  }
  return send();
}

Status Connection::handle(Flush) { return send(); }

Status Connection::handle(Terminate) {
  leaving_ = true;
  return {};
}

}  // namespace varve::server::postgres
