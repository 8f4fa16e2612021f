// Marks: names for the state of all tables and views at one moment, kept for good.
//
// A mark is one file under the history's root. Each table's log also records the load that the mark
// pins. Retention goes by that record, and it proves that a history still has that load.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/views.h"
#include "table/table.h"

namespace varve::table {

inline constexpr std::string_view kMarksFolder = "_marks/";

struct Mark {
  struct Pin {
    config::TableName table;
    std::string id;  // This is the Delta id of its history, and is empty if it had none.
    Instant last_load = kBeginning;

    // These are the table's settings that `_owner` and the vault go by.
    config::Named<Type> key;
    config::Named<config::TableName> references;
    std::string owner;
    std::string owner_column;

    // Returns today's settings, with the name and those that are pinned put in.
    [[nodiscard]] config::Table applied_to(config::Table today) const;
  };

  std::string name;
  Instant made = 0;
  std::optional<Instant> valid_time;
  std::string user;
  std::string reason;
  std::vector<Pin> pins;
  std::vector<config::View> views;

  // Returns the pin on a table's history, under whatever name that had, or null if there is none.
  [[nodiscard]] const Pin* pin_on(const Table& table) const;

  // Returns the form in which a mark is stored.
  [[nodiscard]] Json json() const;
};

// Fails with `mark-exists` if the name is taken.
Status write_mark(store::ObjectStore& history, const Mark& mark);
Error mark_exists(const Mark& mark);

Result<std::optional<Mark>> read_mark(store::ObjectStore& history, std::string_view name);

// Returns all marks, oldest first.
Result<std::vector<Mark>> read_marks(store::ObjectStore& history);

// Records in the table's log that a mark needs its last load.
Result<Mark::Pin> pin_last_load(Table& table, const config::Table& settings);

bool has_pin(const Table& table, const Mark::Pin& pin);

// Returns the system time of the last load that a mark needs, or kBeginning if there is none.
Instant last_pinned_load(const Table& table);

}  // namespace varve::table
