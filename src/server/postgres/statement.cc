#include "server/postgres/statement.h"

#include <algorithm>

#include "pg/values/input.h"
#include "pg/values/texts.h"
#include "server/postgres/settings.h"
#include "server/postgres/words.h"

namespace varve::server::postgres {
namespace {

using duck::Token;
using duck::TokenTree;

bool writes(const TokenTree& tokens) {
  const size_t verb =
      tokens[0].is("with") ? tokens.find(0, {"select", "from", "insert", "update", "delete"}) : 0;
  return tokens[verb].is_any({"insert", "update", "delete"});
}

Result<size_t> count_parameters(const TokenTree& tokens) {
  size_t count = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Parameter || !tokens[i].text.starts_with('$')) continue;
    const int64_t number = parse_integer(tokens[i].text.substr(1)).value_or(0);
    if (number < 1 || number > std::numeric_limits<uint16_t>::max()) {
      return fail(usage_error("bad-statement", "there is no parameter " + in_quotes(tokens[i].text),
                              "number them from $1"));
    }
    count = std::max<size_t>(count, number);
  }
  return count;
}

void note_query(const TokenTree& tokens, Statement& statement) {
  statement.is_standard = tokens[0].is_any(
      {"select", "with", "values", "table", "from", "(", "insert", "update", "delete"});
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token token = tokens[i];
    if (token.kind == Token::Parameter) {
      statement.needs_types |=
          tokens[i + 1].is("::") || tokens[i - 2].is_any({"any", "all", "some", "cast"});
    } else if (token.kind == Token::Word) {
      // DuckDB has these two itself, and they say nothing of the catalogue.
      if (token.is_any({"pg_typeof", "pg_size_pretty"})) continue;
      statement.asks_catalog |= Token{Token::Word, token.text.substr(0, 3)}.is("pg_") ||
                                token.is_any({"regclass", "regtype", "to_regclass", "to_regtype",
                                              "format_type", "set_config"});
    }
  }
}

// Reads the statements that the server answers itself, and leaves any other as it is.
class Parser : Words {
 public:
  Parser(const TokenTree& tokens, Statement& statement)
      : Words(tokens), statement_(statement), copies_out_(is_copy_out(tokens)) {}

  Status parse(const Settings& known) {
    if (take("show")) return show(known);
    if (!transaction() && !settings() && !cursors() && !(copies_out_ && copy())) return {};
    TRY(Status(supported_));
    if (read_exactly()) return {};
    return fail(usage_error("bad-statement", "syntax error in " + in_quotes(statement_.sql),
                            "write it as PostgreSQL takes it"));
  }

 private:
  static bool is_copy_out(const TokenTree& tokens) {
    return tokens[0].is("copy") && tokens[tokens.find(0, {"to"}) + 1].is("stdout");
  }

  void is(Statement::Kind kind, std::string_view tag, std::string name = "") {
    statement_.kind = kind;
    statement_.tag = tag;
    statement_.name = std::move(name);
  }

  void refuse(const std::string& what, const char* hint) {
    supported_ = fail(usage_error("not-supported", what + " is not supported", hint));
  }

  void reads(const TokenTree& tokens) {
    statement_.query = tokens;
    note_query(tokens, statement_);
    if (writes(tokens)) refuse("a write inside " + statement_.tag, "send it by itself");
  }

  bool transaction() {
    if (take("begin") || take("start", "transaction")) {
      is(Statement::Begin, "BEGIN");
      skip_any("transaction", "work");
      transaction_modes("transaction_", true);
    } else if (take("commit") || take("end")) {
      skip_any("transaction", "work");
      is(Statement::Commit, "COMMIT");
    } else if (take("rollback") || take("abort")) {
      skip_any("transaction", "work");
      take("to", "savepoint") || take("to") ? is(Statement::RollbackTo, "ROLLBACK", name())
                                            : is(Statement::Rollback, "ROLLBACK");
    } else if (take("savepoint")) {
      is(Statement::Savepoint, "SAVEPOINT", name());
    } else if (take("release", "savepoint") || take("release")) {
      is(Statement::Release, "RELEASE", name());
    } else {
      return false;
    }
    return true;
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

  bool settings() {
    if (take("discard", "all")) {
      is(Statement::DiscardAll, "DISCARD ALL");
    } else if (take("discard") || take("unlisten")) {
      is(Statement::Idle,
         peek(-1).is("discard") ? "DISCARD " + pg::ascii_upper(peek().text) : "UNLISTEN");
      next();
    } else if (take("reset", "all")) {
      is(Statement::ResetAll, "RESET");
    } else if (take("reset")) {
      is(Statement::Set, "RESET");
      statement_.assignments.push_back({setting()});
    } else if (take("set")) {
      set();
    } else {
      return false;
    }
    return true;
  }

  std::string setting() {
    if (take("time", "zone")) return "timezone";
    if (take("transaction", "isolation", "level")) return "transaction_isolation";
    if (take("session", "authorization") || take("authorization")) return "session_authorization";
    if (take("names")) return "client_encoding";
    if (take("schema")) return "search_path";
    std::string dotted = name();
    while (take(".")) dotted += "." + name();
    return dotted;
  }

  std::optional<std::string> value() {
    if (take("default") || take("local")) return std::nullopt;
    if (peek(1).kind == Token::String) skip_any("date", "timestamp", "timestamptz");
    std::string text = next().unquoted();
    while (!at_end()) text += next().unquoted();
    return text;
  }

  void set() {
    is(Statement::Set, "SET");
    if (take("transaction")) return transaction_modes("transaction_", true);
    if (take("session", "characteristics", "as", "transaction")) {
      return transaction_modes("default_transaction_", false);
    }
    const bool local = !take("session") && take("local");
    std::string named = setting();
    skip_any("=", "to");
    statement_.assignments.push_back({std::move(named), value(), local});
  }

  // SHOW TABLES and the like are the engine's.
  Status show(const Settings& known) {
    std::string named = setting();
    if (at_end() && (named == "all" || known.get(named))) {
      is(Statement::Show, "SHOW", std::move(named));
    }
    return {};
  }

  bool cursors() {
    if (take("deallocate", "prepare") || take("deallocate")) {
      take("all") ? is(Statement::DeallocateAll, "DEALLOCATE ALL")
                  : is(Statement::Deallocate, "DEALLOCATE", name());
    } else if (take("close")) {
      take("all") ? is(Statement::CloseAll, "CLOSE CURSOR ALL")
                  : is(Statement::Close, "CLOSE CURSOR", name());
    } else if (take("declare")) {
      declare();
    } else if (take("fetch")) {
      fetch(Statement::Fetch, "FETCH");
    } else if (take("move")) {
      fetch(Statement::Move, "MOVE");
    } else {
      return false;
    }
    return true;
  }

  void declare() {
    is(Statement::Declare, "DECLARE CURSOR", name());
    if (take("binary")) refuse("a BINARY cursor", "have the driver ask for binary rows");
    skip_any("asensitive", "insensitive");
    if (!take("no", "scroll") && take("scroll")) only_forward();
    require(take("cursor"));
    statement_.hold = !take("without", "hold") && take("with", "hold");
    require(take("for") && !at_end());
    reads(rest());
  }

  void fetch(Statement::Kind kind, std::string_view tag) {
    if (peek().is_any({"prior", "first", "last", "absolute", "relative", "backward"})) {
      return only_forward();
    }
    skip_any("next", "forward");
    if (peek().kind == Token::Number || peek().is("-")) {
      statement_.count = parse_integer(next().text).value_or(0);
      if (statement_.count == 0) only_forward();
    } else if (!take("all")) {
      statement_.count = 1;
    }
    skip_any("from", "in");
    is(kind, tag, name());
  }

  void only_forward() {
    refuse("moving a cursor any way but forward", "use NEXT, ALL or a count of 1 or more");
  }

  bool copy() {
    take("copy");
    is(Statement::Copy, "COPY");
    if (peek().is("(")) {
      reads(bracketed());
    } else {
      std::string table(next().text);
      while (take(".")) table.append(".").append(next().text);
      reads(duck::weave("SELECT {} FROM {}", peek().is("(") ? bracketed() : TokenTree("*"), table));
    }
    require(take("to", "stdout"));
    copy_options();
    return true;
  }

  // Reads both (FORMAT csv, HEADER true) and the older CSV HEADER.
  void copy_options() {
    CopyFormat& format = statement_.copy;
    std::optional<char> delimiter;
    std::optional<std::string> null;
    take("with");
    const bool listed = take("(");
    while (!at_end() && !peek().is(")")) {
      const std::string option = take("format") ? ascii_lower(next().unquoted()) : name();
      take("as");
      if (option == "csv" || option == "binary") {
        format.kind = option == "csv" ? CopyFormat::Csv : CopyFormat::Binary;
      } else if (option == "header") {
        format.header = !listed || peek().is_any({",", ")"}) || truth();
      } else if (option == "delimiter") {
        delimiter = character();
      } else if (option == "quote") {
        format.quote = character();
      } else if (option == "null") {
        null = text();
      } else if (option != "text") {
        return refuse(in_quotes(option) + " in COPY",
                      "use FORMAT text, csv or binary, HEADER, DELIMITER, NULL and QUOTE");
      }
      if (listed && !peek().is(")")) require(take(","));
    }
    require(take(")") == listed);
    const bool is_csv = format.kind == CopyFormat::Csv;
    format.delimiter = delimiter.value_or(is_csv ? ',' : format.delimiter);
    format.null = null.value_or(is_csv ? "" : format.null);
    const char c = format.delimiter;
    if (is_csv ? c == format.quote
               : c == '\\' || c == '.' || is_digit(c) || (c >= 'a' && c <= 'z')) {
      refuse("the delimiter " + in_quotes({&c, 1}), "choose one that has no other meaning");
    }
  }

  bool truth() {
    const std::optional<bool> on = pg::read_truth(next().unquoted());
    require(on.has_value());
    return on == true;
  }

  std::string text() {
    const Token token = next();
    if (ascii_lower(token.text) == R"(e'\t')") return "\t";
    require(token.text.starts_with('\''));
    return token.unquoted();
  }

  char character() {
    const std::string one = text();
    require(one.size() == 1 && one != "\n" && one != "\r");
    return one[0];
  }

  Statement& statement_;
  const bool copies_out_;
  Status supported_;
};

}  // namespace

Result<Statement> Statement::parse(const TokenTree& tokens, const Settings& settings) {
  if (tokens.empty()) return Statement{};
  Statement statement{.kind = writes(tokens) ? Write : Read,
                      .sql = tokens.sql(),
                      .query = tokens,
                      .tag = "SELECT",
                      .parameters = TRY(count_parameters(tokens))};
  note_query(tokens, statement);
  TRY(Parser(tokens, statement).parse(settings));
  return statement;
}

}  // namespace varve::server::postgres
