#include "server/postgres/statement.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "duck/tokens.h"
#include "server/postgres/settings.h"
#include "server/postgres/types.h"

namespace varve::server::postgres {
namespace {

using duck::Token;
using duck::Tokens;

// Reads the statements that steer a connection, and leaves any other as a Read.
class Parser {
 public:
  Parser(const Tokens& tokens, Statement& statement) : tokens_(tokens), statement_(statement) {}

  // False if it starts as one of them and goes on wrongly.
  bool parse() {
    if (take("begin") || take("start", "transaction")) {
      begin();
    } else if (take("commit") || take("end")) {
      take_noise();
      is(Statement::Commit, "COMMIT");
    } else if (take("rollback") || take("abort")) {
      rollback();
    } else if (take("savepoint")) {
      is(Statement::Savepoint, "SAVEPOINT", name());
    } else if (take("release", "savepoint") || take("release")) {
      is(Statement::Release, "RELEASE", name());
    } else if (take("deallocate", "prepare") || take("deallocate")) {
      take("all") ? is(Statement::DeallocateAll, "DEALLOCATE ALL")
                  : is(Statement::Deallocate, "DEALLOCATE", name());
    } else if (take("discard", "all")) {
      is(Statement::DiscardAll, "DISCARD ALL");
    } else if (take("reset", "all")) {
      is(Statement::ResetAll, "RESET");
    } else if (take("reset")) {
      is(Statement::Set, "RESET");
      statement_.assignments.push_back({setting()});
    } else if (take("set")) {
      set();
    } else {
      if (take("show")) show();
      return true;
    }
    return !malformed_ && at_end();
  }

 private:
  [[nodiscard]] bool at_end() const { return next_ >= tokens_.size(); }

  bool take(auto... words) {
    size_t at = next_;
    if (!(tokens_[at++].is(words) && ...)) return false;
    next_ = at;
    return true;
  }

  void take_noise() { std::ignore = take("transaction") || take("work"); }

  void is(Statement::Kind kind, std::string_view tag, std::string name = "") {
    statement_.kind = kind;
    statement_.tag = tag;
    statement_.name = std::move(name);
  }

  std::string name() {
    const Token token = tokens_[next_++];
    malformed_ |= !token.is_name();
    return token.kind == Token::Word ? ascii_lower(token.text) : token.unquoted();
  }

  std::string setting() {
    if (take("time", "zone")) return "timezone";
    if (take("transaction", "isolation", "level")) return "transaction_isolation";
    if (take("names")) return "client_encoding";
    std::string dotted = name();
    while (take(".")) dotted += "." + name();
    return dotted;
  }

  std::optional<std::string> value() {
    if (take("default")) return std::nullopt;
    if (tokens_[next_ + 1].kind == Token::String) std::ignore = take("date") || take("timestamp");
    malformed_ |= at_end();
    std::string text;
    while (!at_end()) text += tokens_[next_++].unquoted();
    return text;
  }

  void transaction_modes(const std::string& prefix, bool local) {
    const auto assign = [&](const char* what, const char* value) {
      statement_.assignments.push_back({prefix + what, value, local});
    };
    while (!at_end()) {
      if (take("read", "only")) {
        assign("read_only", "on");
      } else if (take("read", "write")) {
        assign("read_only", "off");
      } else if (take("isolation", "level", "serializable")) {
        assign("isolation", "serializable");
      } else if (take("isolation", "level", "repeatable", "read")) {
        assign("isolation", "repeatable read");
      } else if (!take("isolation", "level", "read", "committed") &&
                 !take("isolation", "level", "read", "uncommitted") && !take(",") &&
                 !take("not", "deferrable") && !take("deferrable")) {
        return;
      }
    }
  }

  void begin() {
    is(Statement::Begin, "BEGIN");
    take_noise();
    transaction_modes("transaction_", true);
  }

  void rollback() {
    take_noise();
    if (take("to", "savepoint") || take("to")) return is(Statement::RollbackTo, "ROLLBACK", name());
    is(Statement::Rollback, "ROLLBACK");
  }

  void set() {
    is(Statement::Set, "SET");
    if (take("transaction")) return transaction_modes("transaction_", true);
    if (take("session", "characteristics", "as", "transaction")) {
      return transaction_modes("default_transaction_", false);
    }
    const bool local = !take("session") && take("local");
    std::string named = setting();
    std::ignore = take("=") || take("to");
    statement_.assignments.push_back({std::move(named), value(), local});
  }

  // SHOW TABLES and the like are the engine's.
  void show() {
    std::string named = setting();
    if (at_end() && (named == "all" || Settings().get(named))) {
      is(Statement::Show, "SHOW", std::move(named));
    }
  }

  const Tokens& tokens_;
  Statement& statement_;
  size_t next_ = 0;
  bool malformed_ = false;
};

bool writes(const Tokens& tokens) {
  const size_t verb =
      tokens[0].is("with") ? tokens.find(0, {"select", "from", "insert", "update", "delete"}) : 0;
  return tokens[verb].is_any({"insert", "update", "delete"});
}

Oid cast_type(const Tokens& tokens, size_t i) {
  const std::string name = tokens[i].is("int") ? "int4" : ascii_lower(tokens[i].text);
  for (const PgType& type : all_types()) {
    if (name == type.name || name == type.sql_name) {
      return tokens[i + 1].is("[") ? type.array : type.oid;
    }
  }
  return kUnspecified;
}

Oid evident_type(const Tokens& tokens, size_t i) {
  if (tokens[i + 1].is("::")) return cast_type(tokens, i + 2);
  if (tokens[i - 1].is_any({"limit", "offset"})) return kInt8;
  if (tokens[i - 2].is_any({"any", "all"}) && tokens[i - 1].is("(") && tokens[i + 1].is(")")) {
    return kTextArray;
  }
  return kUnspecified;
}

Result<std::vector<Oid>> parameters_of(const Tokens& tokens) {
  std::vector<Oid> types;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Parameter || !tokens[i].text.starts_with('$')) continue;
    const int64_t number = parse_integer(tokens[i].text.substr(1)).value_or(0);
    if (number < 1 || number > std::numeric_limits<uint16_t>::max()) {
      return fail(usage_error("bad-statement", "there is no parameter " + in_quotes(tokens[i].text),
                              "number them from $1"));
    }
    types.resize(std::max<size_t>(types.size(), number));
    if (types[number - 1] == kUnspecified) types[number - 1] = evident_type(tokens, i);
  }
  return types;
}

}  // namespace

Result<Statement> Statement::parse(std::string_view sql) {
  const Tokens tokens(sql);
  if (tokens.size() == 0) return Statement{};
  Statement statement{.kind = writes(tokens) ? Write : Read,
                      .sql = std::string(sql),
                      .parameters = TRY(parameters_of(tokens))};
  if (Parser(tokens, statement).parse()) return statement;
  return fail(usage_error("bad-statement", "syntax error in " + in_quotes(sql),
                          "write it as PostgreSQL takes it, such as SET name = 'value'"));
}

}  // namespace varve::server::postgres
