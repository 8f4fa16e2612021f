#include "query/write/statement.h"

#include "base/text.h"

namespace varve::query {
namespace {

using duck::TokenTree;

Status unreadable(const TokenTree& tokens, size_t at) {
  return fail(write_error(
      at < tokens.size() ? "cannot take the statement from " + in_quotes(tokens.text(at, at + 3))
                         : "the statement ends too soon",
      "write one INSERT INTO t [(columns)] query, UPDATE t SET column = value… [FROM…] [WHERE…] or "
      "DELETE FROM t [USING…] [WHERE…]"));
}

Status read_insert(const TokenTree& tokens, size_t at, WriteStatement& write) {
  if (tokens[at].is("(") && !tokens[at + 1].is_any({"select", "from", "values", "with", "("})) {
    do {
      if (!tokens[++at].is_name()) return unreadable(tokens, at);
      write.columns.push_back(tokens[at++].unquoted());
    } while (tokens[at].is(","));
    if (!tokens[at++].is(")")) return unreadable(tokens, at - 1);
  }
  if (!tokens[at].is_any({"select", "from", "values", "with", "("})) return unreadable(tokens, at);
  for (size_t on = at; (on = tokens.find(on + 1, {"on"})) < tokens.size();) {
    if (tokens[on + 1].is("conflict")) return unreadable(tokens, on);
  }
  write.source = tokens.part(at, tokens.size());
  return {};
}

// Reads the assignments after SET, and moves `at` past them.
Status read_assignments(const TokenTree& tokens, size_t& at, WriteStatement& write) {
  if (!tokens[at].is("set")) return unreadable(tokens, at);
  do {
    ++at;
    if (!tokens[at].is_name() || !tokens[at + 1].text.starts_with('=')) {
      return unreadable(tokens, at);
    }
    write.columns.push_back(tokens[at].unquoted());
    size_t end = tokens.find(at + 2, {",", "from", "where"});
    while (tokens[end].is("from") && tokens[end - 1].is("distinct")) {
      end = tokens.find(end + 1, {",", "from", "where"});
    }
    // In `=-1`, the `=-` is one token.
    write.values.push_back(
        duck::weave("{} {}", tokens[at + 1].text.substr(1), tokens.part(at + 2, end)));
    at = end;
  } while (tokens[at].is(","));
  return {};
}

Status read_change(const TokenTree& tokens, size_t table, size_t at, WriteStatement& write) {
  at += tokens[at].is("as") ? 1 : 0;
  if (tokens[at].is_name() && !tokens[at].is_any({"set", "using", "where", "for"})) ++at;
  write.alias = tokens.part(at - 1, at);
  write.from = tokens.part(table, at);
  if (write.verb == WriteStatement::Update) TRY(read_assignments(tokens, at, write));
  if (tokens[at].is(write.verb == WriteStatement::Update ? "from" : "using")) {
    write.from.append(TokenTree(","));
    ++at;
  } else if (at < tokens.size() && !tokens[at].is("where")) {
    return unreadable(tokens, at);
  }
  const size_t end = tokens.find(at, {"union", "intersect", "except", "group", "qualify"});
  if (end < tokens.size()) return unreadable(tokens, end);
  write.from.append(tokens, at, end);
  return {};
}

}  // namespace

std::string_view WriteStatement::verb_name() const {
  constexpr std::string_view kNames[] = {"INSERT", "UPDATE", "DELETE"};
  return kNames[verb];
}

Error write_error(std::string message, std::string hint) {
  return usage_error("bad-write", std::move(message), std::move(hint));
}

std::optional<WriteStatement> read_write(const TokenTree& tokens) {
  const size_t start =
      tokens[0].is("with") ? tokens.find(0, {"insert", "update", "delete", "select"}) : 0;
  WriteStatement write{.with = tokens.part(0, start)};
  size_t table = start + 2;
  if (tokens[start].is("update")) {
    write.verb = WriteStatement::Update;
    table = start + 1;
  } else if (tokens[start].is("delete") && tokens[start + 1].is("from")) {
    write.verb = WriteStatement::Delete;
  } else if (!tokens[start].is("insert") || !tokens[start + 1].is("into")) {
    return {};
  }
  const size_t name = tokens[table + 1].is(".") ? table + 2 : table;
  if (!tokens[table].is_name() || !tokens[name].is_name()) return {};
  if (name != table) write.schema = tokens[table].unquoted();
  write.name = tokens[name].unquoted();
  if (const size_t end = tokens.find(table, {";", "returning"}); end < tokens.size()) {
    write.fault = unreadable(tokens, end);
  } else if (write.verb == WriteStatement::Insert) {
    write.fault = read_insert(tokens, name + 1, write);
  } else {
    write.fault = read_change(tokens, table, name + 1, write);
  }
  return write;
}

}  // namespace varve::query
