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
  std::string password;  // It is a SCRAM-SHA-256 verifier. If it is empty, the user cannot log in.
  Named<std::string> attributes;
  std::string file;
  uint64_t line = 0;
};

// The masks are in order from the least revealing to the most.
enum class Mask : uint8_t { Null, Hash, Last4, Plain };
inline constexpr std::string_view kMaskNames[] = {"null", "hash", "last4", "plain"};
std::string_view mask_name(Mask mask);

struct Grant {
  std::string role;
  TableName table;   // Its `table` may be "*". The source "varve" stands for the metadata tables.
  std::string rows;  // This SQL condition chooses the rows. If it is empty, all rows are granted.
  std::optional<std::vector<std::string>> columns;  // If it is absent, all columns are granted.
  Named<Mask> masks;
  std::vector<std::string> write;
  std::string file;
  uint64_t line = 0;

  [[nodiscard]] bool covers(const TableName& name) const {
    return table.source == name.source && (table.table == "*" || table.table == name.table);
  }
};

struct Access {
  std::vector<User> users;
  std::vector<Grant> grants;

  // If there is no such user, the error suggests the nearest name.
  [[nodiscard]] Result<const User*> user(std::string_view name) const;

  [[nodiscard]] std::vector<const Grant*> grants_on(const TableName& table, const User& user) const;
};

// Reads the users and grants, and makes every check that does not need the tables' columns.
Result<Access> read_access(Section& top, std::span<const Table> tables);

}  // namespace varve::config
