// Keeping out of the lake a record that would get its whole day refused, and could not be taken
// back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/table.h"
#include "ingest/row.h"

namespace varve::ingest {

// For one thread.
class RowCheck {
 public:
  // With no table, any JSON object will do.
  explicit RowCheck(const config::Table* table);

  // The record as an object on one line, without any origin of an earlier landing. It names every
  // key, time and sequence column, since it may be alone in its file. Valid until the next call,
  // and while `record` is.
  Result<std::string_view> admit(std::string_view record);

 private:
  // A column that every record needs, or that has aliases.
  struct Watched {
    std::string name;
    bool is_key = false;
    bool orders = false;   // It is the time or the sequence.
    bool present = false;  // These two are of the record at hand.
    bool filled = false;
  };

  // What a member's name means to the table.
  struct Role {
    bool is_origin = false;
    bool is_reserved = false;
    std::optional<size_t> watched;
  };

  Watched& watch(const std::string& name);
  Role role(uint32_t column);
  [[nodiscard]] Status check_filled() const;

  const config::Table* table_;
  ObjectSplitter splitter_;
  std::vector<Watched> watched_;
  std::vector<Role> roles_;  // By the splitter's column.
  Row rebuilt_;
};

}  // namespace varve::ingest
