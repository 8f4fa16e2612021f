// What the parse trees of a query tell of the columns and rows that it needs.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace varve::query {

// column <sign> constant
struct Comparison {
  std::string column;
  std::string sign;

  // The constant, as a text column and a bigint one would take it without a cast of their own.
  std::optional<std::string> text;
  std::optional<int64_t> number;
};

class Mentions {
 public:
  void add(const nlohmann::ordered_json& tree);

  // For SQL that has no parse tree.
  void add_unknown() { everything_ = true, ++trees_; }

  // False only if no column of this name can matter to the answer.
  [[nodiscard]] bool may_read(std::string_view column) const;

  // Conditions that every row must meet to matter. Empty unless the query reads one table, once.
  [[nodiscard]] std::vector<Comparison> comparisons() const;

 private:
  bool everything_ = false;
  std::set<std::string> names_;
  size_t trees_ = 0;
  std::vector<Comparison> comparisons_;
};

}  // namespace varve::query
