// What the parse trees of a query tell of the columns and rows that it needs.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/type.h"
#include "duck/database.h"

namespace varve::duck {

class Packer;
class Unpacker;

// A condition of the form `column <sign> constant`, or `column IN (constants)` with the sign `=`.
struct Comparison {
  struct Constant {
    // Text with no type takes the column's.
    enum Type : uint8_t { Untyped, Text, Whole, Time };

    Type type = Untyped;
    std::string text;
    size_t placeholder = 0;  // Unless this is 0, that placeholder has the text.
  };

  std::string column;
  std::string sign;
  std::vector<Constant> constants;

  // Returns the constants as a column of text would take them, or as SQL for a bigint or timestamp
  // column. It returns none if one is NULL, or if the column would have to be cast.
  [[nodiscard]] std::vector<std::string> spelled(Type::Kind column, Values values,
                                                 bool is_in_utc) const;
};

class ReferencedColumns {
 public:
  void add(const nlohmann::ordered_json& tree);
  void add(const ReferencedColumns& other);

  // Notes SQL that has no parse tree, and so may read anything.
  void add_unknown() { everything_ = true, ++trees_; }

  // Returns false only if no column of this name can matter to the answer.
  [[nodiscard]] bool may_read(std::string_view column) const;

  // Tells whether the query spells this name out.
  [[nodiscard]] bool names(std::string_view column) const;

  // Returns the conditions that a row must meet to matter to the answer. There are none unless the
  // query reads one table, once.
  [[nodiscard]] std::vector<Comparison> comparisons() const;

  void pack(Packer& out) const;
  static ReferencedColumns unpack(Unpacker& in);

 private:
  bool everything_ = false;
  std::set<std::string> names_;
  size_t trees_ = 0;
  std::vector<Comparison> comparisons_;
};

}  // namespace varve::duck
