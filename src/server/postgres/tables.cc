#include "server/postgres/tables.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/sql.h"
#include "query/clause.h"
#include "query/edits.h"

namespace varve::server::postgres {
namespace {

using duck::Token;
using duck::Tokens;

class Finder {
 public:
  explicit Finder(const Tokens& tokens) : tokens_(tokens) {}

  std::vector<size_t> find() && {
    for (size_t i = 0; i < tokens_.size(); ++i) {
      const Token token = tokens_[i];
      const bool wanted = std::exchange(wants_table_, false);
      if (token.opens()) {
        open(i, wanted);
      } else if (token.closes()) {
        close();
      } else if (!tokens_[i - 1].is(".") && !keyword(i) && wanted && names_table(i)) {
        found_.push_back(i);
      }
    }
    return std::move(found_);
  }

 private:
  // What is known inside one pair of brackets.
  struct Depth {
    bool takes_from = true;  // It is false in extract(year FROM day).
    bool in_from = false;
    bool recursive = false;
    std::string defines;  // It is the name that WITH gives to what the brackets hold.
    std::vector<std::multiset<std::string>::iterator> defined;
  };

  [[nodiscard]] std::string name(size_t i) const { return ascii_lower(tokens_[i].unquoted()); }

  // Returns the name that is defined by the bracket at `open`, as in `name (columns) AS NOT
  // MATERIALIZED (`.
  [[nodiscard]] std::string defined_at(size_t open) const {
    size_t as = open - 1;
    for (const char* word : {"materialized", "not"}) as -= tokens_[as].is(word) ? 1 : 0;
    return tokens_[as].is("as") ? name(tokens_[as - 1].is(")") ? tokens_.before(as - 1) : as - 1)
                                : "";
  }

  void open(size_t i, bool wanted) {
    Depth inner{.takes_from = !tokens_[i - 1].is_any({"extract", "substring", "trim", "overlay"}),
                .in_from = wanted && !tokens_[i - 1].is("using"),
                .defines = defined_at(i)};
    if (depths_.back().recursive) define(inner.defines);
    wants_table_ = inner.in_from;
    depths_.push_back(std::move(inner));
  }

  void close() {
    if (depths_.size() == 1) return;
    const Depth inner = std::move(depths_.back());
    depths_.pop_back();
    for (const auto defined : inner.defined) in_scope_.erase(defined);
    define(inner.defines);
  }

  void define(const std::string& name) {
    if (!name.empty()) depths_.back().defined.push_back(in_scope_.insert(name));
  }

  [[nodiscard]] bool starts_list(size_t i) const {
    if (tokens_[i].is("using")) return !tokens_[i + 1].is("sample");
    if (!tokens_[i].is("from") || !depths_.back().takes_from) return false;
    if (tokens_[i - 1].is("distinct")) return !tokens_[i - 2].is_any({"is", "not"});
    return !tokens_[i - 2].is("for");  // That would be FOR VALID_TIME FROM.
  }

  bool keyword(size_t i) {
    const Token token = tokens_[i];
    Depth& depth = depths_.back();
    if (starts_list(i)) {
      wants_table_ = depth.in_from = true;
    } else if (token.is_any({"join", "into", "update", "table", "describe", "summarize"}) ||
               (token.is(",") && depth.in_from) || (i == 0 && token.is("desc"))) {
      wants_table_ = true;
    } else if (token.is("with")) {
      // Anywhere else, the word may be part of WITH ORDINALITY.
      if (tokens_[i - 1].opens()) depth.in_from = false;
      depth.recursive |= tokens_[i + 1].is("recursive");
    } else if (query::ends_from(token) || token.is("values")) {
      depth.in_from = false;
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] bool names_table(size_t i) const {
    if (!tokens_[i].is_name() || (tokens_[i + 1].is("(") && !tokens_[i - 1].is("into")))
      return false;
    return tokens_[i + 1].is(".") || !in_scope_.contains(name(i));
  }

  const Tokens& tokens_;
  std::vector<Depth> depths_{1};
  std::multiset<std::string> in_scope_;
  bool wants_table_ = false;
  std::vector<size_t> found_;
};

}  // namespace

std::vector<size_t> table_positions(const Tokens& tokens) { return Finder(tokens).find(); }

std::string qualify(std::string_view sql, std::span<const std::string> path,
                    const ColumnsOf& columns_of) {
  const Tokens tokens(sql);
  query::Edits edits(tokens);
  for (const size_t i : table_positions(tokens)) {
    if (tokens[i + 1].is(".")) continue;
    const auto schema = std::ranges::find_if(path, [&](const std::string& one) {
      return columns_of(duck::identifier(one) + "." + std::string(tokens[i].text)).has_value();
    });
    if (schema != path.end()) edits.prepend(i, " " + duck::identifier(*schema) + ".");
  }
  return std::move(edits).applied();
}

}  // namespace varve::server::postgres
