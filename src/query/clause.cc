#include "query/clause.h"

#include <fmt/format.h>

#include "base/text.h"

namespace varve::query {
namespace {

using duck::Token;
using duck::TokenTree;

constexpr const char* kForms =
    "write FOR VALID_TIME or FOR SYSTEM_TIME, then AS OF t, FROM a TO b, BETWEEN a AND b or ALL";

bool starts_clause(const TokenTree& tokens, size_t i) {
  // A column may be called mark, as in substring(a FROM 1 FOR mark).
  if (tokens[i].is("for") && tokens[i + 1].is("mark")) {
    return tokens[i + 2].kind == Token::String || tokens[i + 2].kind == Token::Parameter ||
           tokens[i + 2].is("cast");
  }
  return tokens[i].is("for") && tokens[i + 1].is_any({"valid_time", "system_time"}) &&
         !tokens[i + 2].is("in");  // That is UNPIVOT (… FOR valid_time IN …).
}

// Tells whether token `i` is a word that goes on with the query, and so is no operand or alias.
bool is_keyword(const TokenTree& tokens, size_t i) {
  return starts_join(tokens, i) || ends_from(tokens[i]) ||
         tokens[i].is_any({"on", "using", "for", "as", "to", "and", "from", "tablesample", "pivot",
                           "unpivot", "set"});
}

bool is_unit(const Token& token) {
  std::string word = ascii_lower(token.text);
  if (word.ends_with('s')) word.pop_back();
  return Token{token.kind, word}.is_any({"year", "quarter", "month", "week", "day", "hour",
                                         "minute", "second", "millisecond", "microsecond",
                                         "decade"});
}

bool is_operator(const Token& token) {
  return token.kind == Token::Symbol && !token.opens() && !token.closes() &&
         !token.is_any({",", ";", ".", ":", "::"});
}

// Finds where an expression ends, which nothing but its grammar marks: an alias may follow.
class Expression {
 public:
  Expression(const TokenTree& tokens, size_t start) : tokens_(tokens), at_(start) {}

  bool read() {
    while (operand()) {
      suffixes();
      if (skip_words({"at", "time", "zone"})) continue;
      if (!is_operator(tokens_[at_])) return true;
      ++at_;
    }
    return false;
  }

  [[nodiscard]] size_t end() const { return at_; }
  [[nodiscard]] bool names_column() const { return names_column_; }

 private:
  bool skip_words(std::initializer_list<std::string_view> words) {
    size_t next = at_;
    for (const auto word : words) {
      if (!tokens_[next++].is(word)) return false;
    }
    at_ = next;
    return true;
  }

  void skip_brackets() {
    const size_t end = tokens_.after(at_);
    for (; at_ < end; ++at_) names_column_ |= tokens_[at_].is_name();
  }

  void skip_type() {
    ++at_;
    if (tokens_[at_].is("(")) at_ = tokens_.after(at_);
    if (!skip_words({"with", "time", "zone"})) skip_words({"without", "time", "zone"});
  }

  bool skip_case() {
    int depth = 0;
    for (; at_ < tokens_.size(); at_ = tokens_.after(at_)) {
      depth += tokens_[at_].is("case") ? 1 : 0;
      if (tokens_[at_].is("end") && --depth == 0) break;
    }
    names_column_ = true;
    return at_++ < tokens_.size();
  }

  bool typed_literal() {
    const size_t start = at_;
    skip_type();
    if (tokens_[at_++].kind == Token::String) return true;
    at_ = start;
    return false;
  }

  bool operand() {
    while (tokens_[at_].is_any({"+", "-"})) ++at_;
    const Token token = tokens_[at_];
    if (token.is("case")) return skip_case();
    if (token.is("interval")) {
      at_ += 1;
      if (tokens_[at_].opens())
        skip_brackets();
      else
        ++at_;
      at_ += is_unit(tokens_[at_]) ? 1 : 0;
      return at_ <= tokens_.size();
    }
    if (token.opens()) return skip_brackets(), true;
    if (token.kind == Token::End || token.kind == Token::Symbol || is_keyword(tokens_, at_)) {
      return false;
    }
    if (token.kind == Token::Word && typed_literal()) return true;
    ++at_;
    if (token.is_name() && tokens_[at_].is("(")) return skip_brackets(), true;
    names_column_ |= token.is_name();
    return true;
  }

  void suffixes() {
    while (true) {
      if (tokens_[at_].is("[")) {
        skip_brackets();
      } else if (tokens_[at_].is_any({"::", "."}) && tokens_[at_ + 1].is_name()) {
        ++at_;
        skip_type();  // A member access or a method call has the same form as a type.
      } else {
        return;
      }
    }
  }

  const TokenTree& tokens_;
  size_t at_;
  bool names_column_ = false;
};

// Reads the clause whose FOR is at `at`, and moves past it.
Result<Clause> read_clause(const TokenTree& tokens, size_t& at) {
  const size_t start = at;
  const auto stuck = [&] {
    const std::string message = "cannot read the clause " + in_quotes(tokens.text(start, at + 1));
    return fail(at_token(clause_error(message, kForms), tokens, start));
  };
  Clause clause;
  const auto read_time = [&](TokenTree& time) {
    Expression expression(tokens, at);
    if (!expression.read()) return false;
    time = tokens.part(at, expression.end());
    clause.names_column |= expression.names_column();
    at = expression.end();
    return true;
  };
  const auto skip = [&](std::string_view word) {
    const bool is_next = tokens[at].is(word);
    if (is_next) ++at;
    return is_next;
  };

  at += 2;
  if (tokens[start + 1].is("mark")) {
    clause.form = Clause::AsOf;
    if (!read_time(clause.first)) return stuck();
  } else if (skip("all")) {
    clause.form = Clause::All;
  } else if (skip("as")) {
    clause.form = Clause::AsOf;
    if (!skip("of") || !read_time(clause.first)) return stuck();
  } else {
    clause.form = tokens[at].is("from") ? Clause::FromTo : Clause::Between;
    const bool from_to = clause.form == Clause::FromTo;
    if (!skip(from_to ? "from" : "between") || !read_time(clause.first) ||
        !skip(from_to ? "to" : "and") || !read_time(clause.second)) {
      return stuck();
    }
  }
  return clause;
}

// Returns the position of the name that the clause at `at` follows, if that is where a table's name
// goes.
std::optional<size_t> name_before(const TokenTree& tokens, size_t at) {
  if (!tokens[at - 1].is_name()) return {};
  const size_t begin = tokens[at - 2].is(".") && tokens[at - 3].is_name() ? at - 3 : at - 1;
  const Token lead = tokens[begin - 1];
  const bool in_clause = lead.is("from") && tokens[begin - 2].is_any({"valid_time", "system_time"});
  if (in_clause || !lead.is_any({"from", "join", ",", "(", "using"})) return {};
  return begin;
}

Result<Reference> read_reference(const TokenTree& tokens, size_t begin, size_t at) {
  Reference reference{.schema = at - begin > 1 ? tokens[begin].unquoted() : "",
                      .name = tokens[at - 1].unquoted(),
                      .begin = begin};
  while (starts_clause(tokens, at)) {
    Clause& clause = tokens[at + 1].is("valid_time") ? reference.valid
                     : tokens[at + 1].is("mark")     ? reference.mark
                                                     : reference.system;
    if (clause.form != Clause::None) {
      return fail(clause_error(
          fmt::format("{} has two clauses FOR {}", in_quotes(reference.name), tokens[at + 1].text),
          "give one clause for each axis"));
    }
    clause = TRY(read_clause(tokens, at));
  }
  reference.clauses_end = at;
  const size_t alias = tokens[at].is("as") ? at + 1 : at;
  if (tokens[alias].is_name() && (alias > at || !is_keyword(tokens, at))) {
    reference.alias = tokens[alias].unquoted();
    at = tokens[alias + 1].is("(") ? tokens.after(alias + 1) : alias + 1;
  }
  reference.end = at;
  return reference;
}

}  // namespace

Error clause_error(std::string message, std::string hint) {
  return usage_error("bad-temporal-clause", std::move(message), std::move(hint));
}

Error at_token(Error error, const TokenTree& tokens, size_t i) {
  const duck::Place place = tokens.place(i);
  if (place.line == 0 || error.kind != ErrorKind::Usage || !error.file.empty()) return error;
  error.file = "query";
  error.line = place.line;
  error.column = place.column;
  return error;
}

bool starts_join(const TokenTree& tokens, size_t i) {
  // These are also functions.
  if (tokens[i].is_any({"left", "right"})) return !tokens[i + 1].is("(");
  return tokens[i].is_any(
      {"join", "inner", "full", "cross", "natural", "semi", "anti", "asof", "positional"});
}

bool ends_from(const Token& token) {
  return token.is_any({"where", "group", "having", "window", "qualify", "order", "limit", "offset",
                       "fetch", "union", "intersect", "except", "select", "returning", ";"});
}

Result<std::optional<Reference>> last_reference(const TokenTree& tokens) {
  std::optional<size_t> stray;
  for (size_t at = tokens.size(); at-- > 0;) {
    if (!starts_clause(tokens, at)) continue;
    if (const auto begin = name_before(tokens, at)) return read_reference(tokens, *begin, at);
    stray = at;  // It may yet be the second clause of a reference further on.
  }
  if (!stray) return std::nullopt;
  return fail(at_token(clause_error("a temporal clause does not follow a table's name",
                                    "put it after the name and before the alias, as in "
                                    "FROM s.t FOR VALID_TIME AS OF '2020-01-31' x"),
                       tokens, *stray));
}

}  // namespace varve::query
