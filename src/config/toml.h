// A file of settings as a plain tree, and how a TOML document becomes one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace varve::config {

struct Node {
  enum Kind { Text, Integer, Fraction, Boolean, List, Table, Null, Other };

  Kind kind = Table;
  std::string key;    // It is the node's key in the table that holds it.
  std::string file;   // It names the settings file that the node is in.
  uint64_t line = 0;  // It is 0 if the file's parser keeps no lines.
  std::string text;
  int64_t integer = 0;         // It also holds a boolean's value.
  double number = 0;           // It also holds an integer's value.
  std::vector<Node> children;  // They are in the file's order.

  // Returns null if this table has no such key.
  [[nodiscard]] const Node* child(std::string_view key) const;
  [[nodiscard]] Node* child(std::string_view key);
};

// `file` is the name that the nodes, and an error, have as their place.
Result<Node> parse_toml(std::string_view text, const std::string& file);

// Returns a string as TOML writes it, quotes included.
std::string toml_string(std::string_view text);

}  // namespace varve::config
