#include "query/statement.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/database.h"
#include "duck/sql.h"
#include "query/edits.h"

namespace varve::query {
namespace {

using duck::Token;
using duck::TokenTree;

constexpr int64_t kMaxParameters = 65'535;

Error parameter_error(std::string message) {
  return usage_error("bad-parameter", std::move(message),
                     "number the parameters from $1, and give a value for each");
}

struct Use {
  size_t token;
  size_t number;  // It counts from 1.
};

Result<std::vector<Use>> parameter_uses(const TokenTree& tokens) {
  std::vector<Use> uses;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Parameter) continue;
    const int64_t number = tokens[i].text == "?"
                               ? std::ssize(uses) + 1
                               : parse_integer(tokens[i].text.substr(1)).value_or(0);
    if (number < 1 || number > kMaxParameters) {
      return fail(parameter_error("cannot take the parameter " + in_quotes(tokens[i].text)));
    }
    uses.push_back({i, static_cast<size_t>(number)});
  }
  return uses;
}

// A value that stands alone in the result is cast to text, so that it is described alike whether or
// not it was given.
std::string value_sql(const Parameter& parameter, const std::string& value, bool stands_alone) {
  if (parameter.type.empty() && !stands_alone) return value;
  return fmt::format("CAST({} AS {})", value, parameter.type.empty() ? "VARCHAR" : parameter.type);
}

std::optional<std::string> show_tables_sql(const TokenTree& tokens, size_t size) {
  const size_t at = tokens[1].is("all") ? 2 : 1;
  const bool bare = size == 1 && tokens[0].is_any({"show", "describe"});
  if (!bare && !(tokens[0].is("show") && tokens[at].is("tables"))) return {};
  std::string all =
      "SELECT table_schema || '.' || table_name AS name FROM information_schema.tables";
  if (bare || size == at + 1) return all;
  if (size != at + 3 || !tokens[at + 1].is("from")) return {};
  return all +
         " WHERE lower(table_schema) = " + duck::literal(ascii_lower(tokens[at + 2].unquoted()));
}

}  // namespace

Result<size_t> count_parameters(const TokenTree& tokens) {
  size_t count = 0;
  for (const Use use : TRY(parameter_uses(tokens))) count = std::max(count, use.number);
  return count;
}

Result<TokenTree> ready_statement(const TokenTree& tokens, std::span<const Parameter> parameters,
                                  Passing passing) {
  if (!is_utf8(tokens.sql()) || tokens.sql().contains('\0')) {
    return fail(usage_error("bad-query", "the query is not UTF-8 text", "save it as UTF-8"));
  }
  size_t size = tokens.size();
  while (tokens[size - 1].is(";")) --size;
  if (size == 0) {
    return fail(usage_error("bad-query", "the query is empty", "SHOW TABLES lists what there is"));
  }
  if (auto listing = show_tables_sql(tokens, size)) return TokenTree(*listing);

  Edits edits(tokens);
  const size_t list_end = tokens.find(0, {"from"});
  for (size_t top = 0; const auto [i, number] : TRY(parameter_uses(tokens))) {
    if (number > parameters.size()) {
      return fail(parameter_error(fmt::format("no value was given for ${}", number)));
    }
    const Parameter& parameter = parameters[number - 1];
    if (!is_utf8(parameter.text.value_or(""))) {
      return fail(parameter_error(fmt::format("the value of ${} is not UTF-8 text", number)));
    }
    while (top < i) top = tokens.after(top);
    const bool stands_alone = tokens[0].is("select") && top == i && i < list_end &&
                              tokens[i - 1].is_any({"select", ","}) &&
                              (i + 1 == size || tokens[i + 1].is_any({",", "as", "from"}));
    const std::string value = passing == Passing::Bound ? duck::placeholder(number)
                              : parameter.text          ? duck::literal(*parameter.text)
                                                        : "NULL";
    edits.replace(i, i + 1, value_sql(parameter, value, stands_alone));
  }
  if (size < tokens.size()) edits.replace(size, tokens.size(), "");
  return std::move(edits).applied();
}

}  // namespace varve::query
