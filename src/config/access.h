// The [users.NAME] and [[grants]] sections of varve.toml.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "config/table.h"

namespace varve::config {

class Section;

struct User {
  std::string name;
  std::vector<std::string> roles;
  std::string password;  // A SCRAM-SHA-256 verifier. Empty: the user cannot log in.
  Named<std::string> attributes;
  uint64_t line = 0;
};

// From the least revealing to the most.
enum class Mask : uint8_t { Null, Hash, Last4, Plain };
std::string_view mask_name(Mask mask);

struct Grant {
  std::string role;
  TableName table;   // Its `table` may be "*". The source "varve" is the metadata.
  std::string rows;  // SQL. Empty: all.
  std::optional<std::vector<std::string>> columns;  // Nothing: all.
  Named<Mask> masks;
  std::vector<std::string> write;
  uint64_t line = 0;

  [[nodiscard]] bool covers(const TableName& name) const {
    return table.source == name.source && (table.table == "*" || table.table == name.table);
  }
};

struct Access {
  std::vector<User> users;
  std::vector<Grant> grants;

  // The error suggests the nearest name.
  [[nodiscard]] Result<const User*> user(std::string_view name) const;

  [[nodiscard]] std::vector<const Grant*> grants_on(const TableName& table, const User& user) const;
};

// Checks all that can be told without the tables' columns.
Result<Access> read_access(Section& top, std::span<const Table> tables);

}  // namespace varve::config
