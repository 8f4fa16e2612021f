#include "server/postgres/inference.h"

#include <map>

#include "base/text.h"
#include "server/postgres/types.h"

namespace varve::server::postgres {
namespace {

using duck::Token;
using duck::Tokens;

constexpr size_t kLongestName = 256;

bool compares(const Token& token) { return token.is_any({"=", "<>", "!=", "<", "<=", ">", ">="}); }

// Tells whether an operand next to this token ends there, and so is no part of a larger expression.
bool bounds(const Token& token) {
  return token.kind != Token::Symbol || token.is_any({"(", ")", ","});
}

class Inference {
 public:
  Inference(const Tokens& tokens, const ColumnsOf& columns_of, bool thorough)
      : tokens_(tokens), columns_of_(columns_of), thorough_(thorough) {}

  void fill(std::span<Oid> types) {
    for (size_t i = 0; i < tokens_.size(); ++i) {
      const Token token = tokens_[i];
      if (token.opens()) lists_.push_back({i});
      if (token.closes() && lists_.size() > 1) lists_.pop_back();
      if (token.is(",")) ++lists_.back().item;
      if (token.is("values") && lists_.size() == 1) in_values_ = true;
      if (token.kind != Token::Parameter) continue;
      const size_t index = parse_integer(token.text.substr(1)).value_or(0) - 1;
      if (index < types.size() && types[index] == kUnspecified) types[index] = type_at(i);
    }
  }

 private:
  struct List {
    size_t open;
    size_t item = 0;
  };

  struct Columns {
    // A name is kUnspecified if two tables give it different types.
    std::map<std::string, Oid> named;
    std::vector<Oid> of_first_table;
  };

  Oid type_at(size_t i) {
    const Token before = tokens_[i - 1], after = tokens_[i + 1];
    if (after.is("::")) return named_type(i + 2);
    if (tokens_[i - 2].is("cast") && after.is("as")) return named_type(i + 2);
    if (before.is_any({"limit", "offset"})) return kInt8;
    if (tokens_[i - 2].is_any({"any", "all", "some"}) && before.is("(") && after.is(")")) {
      const PgType* element = type_with(column_ending_at(i - 4));
      return element != nullptr ? element->array : kTextArray;
    }
    if (!thorough_) return kUnspecified;
    if (bounds(before) && compares(after)) return column_starting_at(i + 2);
    if (!bounds(after)) return kUnspecified;
    if (compares(before)) return column_ending_at(i - 2);
    if (before.is_any({"(", ","}) && after.is_any({",", ")"})) return item_type();
    return bound_type(before.is_any({"and", "to"}) ? i - 3 : i - 1);
  }

  // Returns the type of a parameter that follows the word at `lead`, such as BETWEEN.
  Oid bound_type(size_t lead) {
    const size_t axis = lead - (tokens_[lead].is("of") ? 2 : 1);
    if (tokens_[axis - 1].is("for") && tokens_[axis].is_any({"valid_time", "system_time"})) {
      return kTimestampTz;
    }
    return tokens_[lead].is("between") ? column_ending_at(lead - 1) : kUnspecified;
  }

  // Returns the type of a parameter in an IN list, or in a row of an INSERT.
  Oid item_type() {
    const auto [open, item] = lists_.back();
    if (tokens_[open - 1].is("in")) return column_ending_at(open - 2);
    if (!tokens_[0].is("insert") || !in_values_ || lists_.size() != 2) return kUnspecified;
    constexpr size_t kList = 5;  // It is the position of `(` in INSERT INTO s.t (a, b).
    if (tokens_[kList].is("(")) return column_type_of(tokens_[kList + 1 + 2 * item]);
    const std::vector<Oid>& all = columns().of_first_table;
    return item < all.size() ? all[item] : kUnspecified;
  }

  // Takes the longest name that fits, since `timestamp with time zone` starts as `timestamp` does.
  [[nodiscard]] Oid named_type(size_t first) const {
    for (size_t end = first + 4; end > first; --end) {
      std::string name = ascii_lower(tokens_.text(first, end));
      if (name == "int") name = "int4";
      for (const PgType& type : all_types()) {
        if (name != type.name && name != type.sql_name) continue;
        const size_t next = tokens_[end].is("(") ? tokens_.after(end) : end;
        if (tokens_[next].is_any({"with", "without"})) return kUnspecified;
        return tokens_[next].is("[") ? type.array : type.oid;
      }
    }
    return kUnspecified;
  }

  Oid column_ending_at(size_t last) {
    if (tokens_[last].is("not")) --last;
    size_t first = last;
    for (int part = 0; part < 2 && tokens_[first - 1].is("."); ++part) first -= 2;
    return bounds(tokens_[first - 1]) ? column_type_of(tokens_[last]) : kUnspecified;
  }

  Oid column_starting_at(size_t last) {
    while (tokens_[last + 1].is(".")) last += 2;
    const Token after = tokens_[last + 1];
    return bounds(after) && !after.is("(") ? column_type_of(tokens_[last]) : kUnspecified;
  }

  Oid column_type_of(const Token& column) {
    if (!column.is_name() || column.text.size() > kLongestName) return kUnspecified;
    const auto found = columns().named.find(ascii_lower(column.unquoted()));
    return found != columns().named.end() ? found->second : kUnspecified;
  }

  // Returns the columns of the statement's tables, less any name that the query gives to something
  // else.
  const Columns& columns() {
    if (columns_) return *columns_;
    auto& [named, of_first_table] = columns_.emplace();
    const std::vector<size_t> tables = table_positions(tokens_);
    for (const size_t i : tables) {
      if (!tokens_[i + 1].is(".")) continue;
      const auto fields = columns_of_(std::string(tokens_.text(i, i + 3)));
      if (!fields) continue;
      for (const duck::Field& field : *fields) {
        const Oid type = column_type(field).oid;
        const auto entry = named.emplace(ascii_lower(field.name), type).first;
        if (entry->second != type) entry->second = kUnspecified;
        if (i == tables.front()) of_first_table.push_back(type);
      }
    }
    for (size_t i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i - 1].is("as")) named.erase(ascii_lower(tokens_[i].unquoted()));
    }
    return *columns_;
  }

  const Tokens& tokens_;
  const ColumnsOf& columns_of_;
  const bool thorough_;
  std::vector<List> lists_{1};
  bool in_values_ = false;
  std::optional<Columns> columns_;
};

}  // namespace

void infer_types(std::string_view sql, const ColumnsOf& columns_of, bool thorough,
                 std::span<Oid> types) {
  Inference(Tokens(sql), columns_of, thorough).fill(types);
}

}  // namespace varve::server::postgres
