// Keeping out of the lake a record that would get its whole day refused, and could not be taken
// back.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "config/table.h"
#include "ingest/row.h"
#include "ingest/speller.h"

namespace varve::ingest {

// Only one thread may use a RowCheck.
class RowCheck {
 public:
  // With no table, any JSON object will do.
  explicit RowCheck(const config::Table* table);

  // Returns the record as an object on one line, without any origin of an earlier landing. It names
  // every key, time and sequence column, since it may be alone in its file. It is valid until the
  // next call, and while `record` is. With a speller, which must be the same table's at every call,
  // its values are respelled.
  Result<std::string_view> admit(std::string_view record, Speller* speller = nullptr);

 private:
  // A column that every record needs, or that has aliases.
  struct Watched {
    std::string name;
    bool is_key = false;
    bool is_derived = false;
    bool orders = false;   // It is the time or the sequence.
    bool present = false;  // These two describe the current record.
    bool filled = false;
  };

  // What a member's name means to the table.
  struct Role {
    bool is_origin = false;
    bool is_reserved = false;
    std::optional<size_t> watched;
    // It is empty if none of the column's values needs respelling.
    std::optional<load::Target> respelled_as;
  };

  Watched& watch(const std::string& name);
  const Role& role(uint32_t column, const Speller* speller);
  bool respell(std::span<const formats::Field> fields, Speller* speller);
  [[nodiscard]] Status check_filled() const;

  const config::Table* table_;
  ObjectSplitter splitter_;
  std::vector<Watched> watched_;
  std::vector<Role> roles_;             // It is indexed by the splitter's column number.
  std::vector<formats::Field> fields_;  // These are the current record's fields, respelled.
  std::deque<std::string> texts_;       // Each holds the text of the field at the same position.
  Row rebuilt_;
};

}  // namespace varve::ingest
