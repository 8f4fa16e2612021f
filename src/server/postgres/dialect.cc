#include "server/postgres/dialect.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/sql.h"
#include "duck/tokens.h"
#include "server/postgres/catalog.h"
#include "server/postgres/types.h"

namespace varve::server::postgres {
namespace {

using duck::literal;
using duck::Token;
using duck::Tokens;

// A rewritten call can repeat its arguments, so these two bound the growth.
constexpr size_t kLongestCatalogQuery = size_t{64} << 10;
constexpr int kDeepestCall = 3;

constexpr std::string_view kNoText = "CAST(NULL AS VARCHAR)";

constexpr std::pair<std::string_view, std::string_view> kFunctions[] = {
    {"_pg_expandarray",
     "unnest(list_transform(string_split({0}, ' '), lambda x, n: {{'x': x::INTEGER, 'n': n}}))"},
    {"array_length", "len({0})"},
    {"array_upper", "len({0})"},
    {"col_description", kNoText},
    {"has_database_privilege", "true"},
    {"has_schema_privilege", "true"},
    {"has_table_privilege", "true"},
    {"obj_description", kNoText},
    {"pg_encoding_to_char", "'UTF8'"},
    {"pg_get_expr", kNoText},
    {"pg_get_userbyid", "'varve'"},
    {"pg_get_viewdef", kNoText},
    {"pg_has_role", "false"},
    {"pg_size_pretty", kNoText},
    {"pg_table_is_visible", "true"},  // This makes \dt list every source.
    {"pg_type_is_visible", "true"},
    {"quote_ident", R"(('"' || replace({0}, '"', '""') || '"'))"},
    {"shobj_description", kNoText},
};

// Catalogues of things that Varve never has.
constexpr std::string_view kAlwaysEmpty[] = {
    "pg_auth_members", "pg_constraint",    "pg_enum",   "pg_extension", "pg_foreign_table",
    "pg_inherits",     "pg_policy",        "pg_proc",   "pg_range",     "pg_publication",
    "pg_rewrite",      "pg_statistic_ext", "pg_trigger"};

std::string format_type_pattern() {
  std::string names;
  for (const PgType& type : all_types()) {
    names += fmt::format(" WHEN {0} THEN '{2}' WHEN {1} THEN '{2}[]'", type.oid, type.array,
                         type.sql_name);
  }
  return "replace(CASE {0}" + names +
         " END, 'numeric', 'numeric' || coalesce('(' || ((nullif({1}, -1) - 4) >> 16) || ',' || "
         "(({1} - 4) & 65535) || ')', ''))";
}

std::string type_id_pattern() {
  std::string ids;
  for (const PgType& type : all_types()) {
    ids += fmt::format(
        " WHEN '{2}' THEN {0} WHEN '{3}' THEN {0} WHEN '{2}[]' THEN {1} WHEN '{3}[]' THEN {1}",
        type.oid, type.array, type.name, type.sql_name);
  }
  return "CASE replace(lower({0}), '\"', '')" + ids + " END";
}

std::string word(const Token& token) {
  return token.kind == Token::Word ? ascii_lower(token.text) : "";
}

bool names_catalog(const Tokens& tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_any({"pg_catalog", "regtype", "to_regtype"})) return true;
    const std::string name = word(tokens[i]);
    if (tokens[i - 1].is_any({"from", "join"}) &&
        (is_catalog_relation(name) || is_connection_relation(name) ||
         std::ranges::contains(kAlwaysEmpty, name))) {
      return true;
    }
  }
  return false;
}

// Tells whether the outermost query is sure to have no rows, because it is an inner join with an
// empty catalogue.
bool selects_nothing(const Tokens& tokens) {
  const size_t from = tokens.find(0, {"from"});
  if (!tokens[0].is("select") || tokens.find(0, {"count", "bool_or", "max", "min"}) < from) {
    return false;
  }
  const size_t end = tokens.find(from, {"where", "left", "right", "full", "union"});
  for (size_t i = from; i < end; i = tokens.after(i)) {
    if (std::ranges::contains(kAlwaysEmpty, word(tokens[i]))) return true;
  }
  return false;
}

// Returns a query with no rows, whose columns have the names of the select list.
std::string empty_result(const Tokens& tokens) {
  std::vector<std::string> columns;
  for (size_t end = 0; !tokens[end].is("from") && end < tokens.size() && !tokens[end].closes();) {
    end = tokens.find(end + 1, {",", "from"});
    const Token last = tokens[end - 1];
    columns.push_back(fmt::format("{} AS {}", kNoText,
                                  duck::identifier(last.is_name() ? last.unquoted() : "?column?")));
  }
  return fmt::format("SELECT {} WHERE false", join(columns));
}

class Translator {
 public:
  Translator(const Tokens& tokens, const Identity& identity, bool for_catalog)
      : tokens_(tokens), identity_(identity), for_catalog_(for_catalog) {}

  // Returns the statement, with the connection's relations that it names defined in a WITH clause.
  std::string statement() {
    const size_t start = tokens_[0].is("with") ? (tokens_[1].is("recursive") ? 2 : 1) : 0;
    const std::string rest = text(start, tokens_.size());
    std::vector<std::string> parts;
    parts.reserve(relations_.size());
    for (const std::string& name : relations_) {
      parts.push_back(fmt::format("{} AS ({})", name, identity_.relation(name)));
    }
    if (start == 0) return parts.empty() ? rest : fmt::format("WITH {} {}", join(parts), rest);
    parts.push_back(rest);
    return fmt::format("{} {}", tokens_.text(0, start), join(parts));
  }

 private:
  // Returns the translation of the tokens from `first` up to `last`.
  std::string text(size_t first, size_t last, int depth = 0) {
    std::string out;
    size_t kept = first;
    for (size_t i = first; i < last;) {
      const auto change = change_at(i, depth);
      if (!change) {
        ++i;
        continue;
      }
      out += fmt::format("{} {} ", tokens_.text(kept, i), change->sql);
      kept = i = change->end;
    }
    return out.append(tokens_.text(kept, last));
  }

  struct Replacement {
    std::string sql;
    size_t end;
  };
  using Change = std::optional<Replacement>;

  [[nodiscard]] size_t past_schema(size_t i) const {
    const bool has_one = tokens_[i].is("pg_catalog") ||
                         (tokens_[i].is("information_schema") && tokens_[i + 3].is("("));
    return has_one && tokens_[i + 1].is(".") ? i + 2 : i;
  }

  Change change_at(size_t i, int depth) {
    if (tokens_[i - 1].is_any({".", "as"})) return std::nullopt;
    if (Change answer = about_connection(i)) return answer;
    if (!for_catalog_) return std::nullopt;
    if (tokens_[i].is("collate")) return Replacement{"", past_schema(i + 1) + 1};
    if (tokens_[i].is("::")) return cast(i);
    if (Change type = named_type(i)) return type;
    if (tokens_[i].kind == Token::String) return named_class(i);
    if (Change matching = match(i)) return matching;
    if (tokens_[past_schema(i) + 1].is("(")) return call(i, depth);
    return relation(i);
  }

  Change relation(size_t i) {
    const size_t at = past_schema(i);
    const std::string name = word(tokens_[at]);
    if (!tokens_[i - 1].is_any({"from", "join", ","}) || tokens_[at + 1].is(".")) return {};
    if (is_catalog_relation(name)) return Replacement{"pg_catalog." + name, at + 1};
    if (!is_connection_relation(name)) return std::nullopt;
    relations_.insert(name);
    return Replacement{name, at + 1};
  }

  [[nodiscard]] Change about_connection(size_t i) const {
    const size_t at = past_schema(i);
    const auto value = identity_.fact(tokens_, at);
    if (!value) return std::nullopt;
    const std::string name = word(tokens_[at]);
    const size_t end = tokens_[at + 1].is("(") ? tokens_.after(at + 1) : at + 1;
    return Replacement{is_whole_column(i, end) ? *value + " AS " + duck::identifier(name) : *value,
                       end};
  }

  // Tells whether the tokens are a whole column of the outermost select list, where PostgreSQL
  // names a column after its function.
  [[nodiscard]] bool is_whole_column(size_t first, size_t end) const {
    return std::ranges::binary_search(column_starts_, first) &&
           (end == tokens_.size() || tokens_[end].is_any({",", "from"}));
  }

  [[nodiscard]] std::vector<size_t> find_column_starts() const {
    std::vector<size_t> starts;
    for (size_t i = 0; tokens_[i].is(i == 0 ? "select" : ",");
         i = tokens_.find(i + 1, {",", "from", "where", "order"})) {
      starts.push_back(i + 1);
    }
    return starts;
  }

  [[nodiscard]] Change cast(size_t i) const {
    const size_t at = past_schema(i + 1);
    const std::string type = ascii_lower(tokens_[at].unquoted());
    if (type.starts_with("reg")) return Replacement{"", at + 1};
    if (type == "oid") return Replacement{"::BIGINT", at + 1};
    if (type == "name" || type == "char") return Replacement{"::VARCHAR", at + 1};
    return Replacement{"::", at};
  }

  // 'int4'::regtype is the type's id. An id as a regtype is its name, where that is shown.
  [[nodiscard]] Change named_type(size_t i) const {
    const size_t cast = tokens_[i + 1].is(".") ? i + 3 : i + 1, end = past_schema(cast + 1) + 1;
    if (!tokens_[cast].is("::") || !tokens_[end - 1].is("regtype")) return std::nullopt;
    const std::string_view operand = tokens_.text(i, cast);
    if (tokens_[i].kind == Token::String) {
      return Replacement{fmt::format(fmt::runtime("(" + type_id_pattern() + ")"), operand), end};
    }
    const bool is_shown = tokens_[end].is("::")
                              ? tokens_[past_schema(end + 1)].is("text")
                              : end == tokens_.size() || tokens_[end].is_any({",", "as", "from"});
    if (!is_shown || tokens_[i].kind == Token::Symbol) return std::nullopt;
    return Replacement{fmt::format(fmt::runtime(format_type_pattern()), operand, "NULL"), end};
  }

  // Rewrites 'schema.table'::regclass.
  [[nodiscard]] Change named_class(size_t i) const {
    const size_t type = past_schema(i + 2);
    if (!tokens_[i + 1].is("::") || !tokens_[type].is("regclass")) return std::nullopt;
    std::string name = tokens_[i].unquoted();
    std::erase(name, '"');
    if (parse_integer(name)) return Replacement{name, type + 1};
    // The catalogue does not list itself, and no row refers to it.
    if (name.starts_with("pg_")) return Replacement{"0", type + 1};
    return Replacement{
        fmt::format("(SELECT min(c.oid) FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n "
                    "ON n.oid = c.relnamespace WHERE {} IN (c.relname, n.nspname || '.' || "
                    "c.relname))",
                    literal(name)),
        type + 1};
  }

  // PostgreSQL's ~ looks for a pattern anywhere, and DuckDB's wants all of the text to match.
  [[nodiscard]] Change match(size_t i) const {
    const bool spelled_out = tokens_[i].is("operator") && tokens_[i + 1].is("(");
    const Token sign = tokens_[spelled_out ? past_schema(i + 2) : i];
    const size_t end = spelled_out ? tokens_.after(i + 1) : i + 1;
    if (!sign.is_any({"~", "!~", "~*", "!~*"}) || tokens_[end].kind != Token::String) {
      return spelled_out ? Change({std::string(sign.text), end}) : std::nullopt;
    }
    return Replacement{
        fmt::format("{}~ ('(?s{}).*(?:' || {} || ').*')", sign.text.starts_with('!') ? "!" : "",
                    sign.text.ends_with('*') ? "i" : "", tokens_[end].text),
        end + 1};
  }

  Change call(size_t i, int depth) {
    const size_t at = past_schema(i), end = tokens_.after(at + 1);
    const std::string name = word(tokens_[at]);
    const auto* known = std::ranges::find(kFunctions, name, [](auto& one) { return one.first; });
    std::string pattern(known != std::end(kFunctions) ? known->second : "");
    if (name == "format_type") pattern = format_type_pattern();
    if (name == "to_regtype") pattern = type_id_pattern();
    if (name == "array_to_string" && tokens_[at + 4].is("reloptions")) pattern = kNoText;

    fmt::dynamic_format_arg_store<fmt::format_context> arguments;
    if (pattern.empty() || depth == kDeepestCall) {
      return at == i ? std::nullopt : Change({std::string(tokens_[at].text), at + 1});
    }
    for (size_t first = at + 2; first < end;) {
      const size_t last = tokens_.find(first, {","});
      arguments.push_back("(" + text(first, last, depth + 1) + ")");
      first = last + 1;
    }
    for (int spare = 0; spare < 2; ++spare) arguments.push_back("NULL");
    std::string sql = fmt::vformat(pattern, arguments);
    if (is_whole_column(i, end)) sql += " AS " + name;
    return Replacement{std::move(sql), end};
  }

  const Tokens& tokens_;
  const Identity& identity_;
  const bool for_catalog_;
  const std::vector<size_t> column_starts_ = find_column_starts();
  std::set<std::string> relations_;
};

}  // namespace

std::string translate(std::string_view sql, const Identity& identity) {
  const Tokens tokens(sql);
  const bool for_catalog = sql.size() <= kLongestCatalogQuery && names_catalog(tokens);
  if (for_catalog && selects_nothing(tokens)) return empty_result(tokens);
  return Translator(tokens, identity, for_catalog).statement();
}

}  // namespace varve::server::postgres
