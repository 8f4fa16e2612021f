// A TOML document as a plain tree that remembers its lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace varve::config {

struct Node {
  enum Kind { Text, Integer, Fraction, Boolean, List, Table, Other };

  Kind kind = Table;
  std::string key;  // In the table that holds it.
  uint64_t line = 0;
  std::string text;
  int64_t integer = 0;         // Booleans too.
  double number = 0;           // Integers too.
  std::vector<Node> children;  // In the file's order.
};

Result<Node> parse_toml(std::string_view text);

// A string as TOML writes it, quotes included.
std::string toml_string(std::string_view text);

}  // namespace varve::config
