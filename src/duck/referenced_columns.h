// What the parse trees of a query tell of the columns and rows that it needs.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace varve::duck {

// A condition of the form `column <sign> constant`.
struct Comparison {
  std::string column;
  std::string sign;

  // These hold the constant as a text column and as a bigint column would take it, without casting
  // the column.
  std::optional<std::string> text;
  std::optional<int64_t> number;
};

class ReferencedColumns {
 public:
  void add(const nlohmann::ordered_json& tree);

  // Notes SQL that has no parse tree, and so may read anything.
  void add_unknown() { everything_ = true, ++trees_; }

  // Returns false only if no column of this name can matter to the answer.
  [[nodiscard]] bool may_read(std::string_view column) const;

  // Tells whether the query spells this name out.
  [[nodiscard]] bool names(std::string_view column) const;

  // Returns the conditions that a row must meet to matter to the answer. There are none unless the
  // query reads one table, once.
  [[nodiscard]] std::vector<Comparison> comparisons() const;

 private:
  bool everything_ = false;
  std::set<std::string> names_;
  size_t trees_ = 0;
  std::vector<Comparison> comparisons_;
};

}  // namespace varve::duck
