// One record's bytes to a typed row.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/records.h"
#include "formats/values.h"
#include "history/erasure.h"
#include "history/load/columns.h"
#include "history/load/former_names.h"
#include "history/load/key_range.h"
#include "history/load/rules.h"

namespace varve::history {

// All that gives a table's records their meaning, for one load.
struct Grammar {
  const config::Table& table;
  formats::ReadOptions options;
  ColumnRegistry& registry;
  KeyRange range;  // The records of other keys are not this load's to read.
  Rules rules;
  std::vector<Erasures> erasures;
  std::map<std::string, LoadedNames> former_names;  // By file.

  // Compiles the rules, and takes the erasures and the former names from the table's ledger.
  Status prepare(const Table& stored, std::span<const LedgerEntry> ledger);

  [[nodiscard]] bool may_drop() const { return !table.skip_rows.empty() || !erasures.empty(); }
};

// What one of a file's columns stands for in the table.
Target target_in(const formats::RecordFile& file, uint32_t column, const FormerNames& former_names,
                 ColumnRegistry& registry);

formats::ReadOptions read_options(const config::Table& table, const Shape* shape);

// One for each thread that reads a file.
class Decoder {
 public:
  // Valid until the next call.
  struct Record {
    std::string_view row;
    std::string_view key;     // The key's cells alone.
    std::string_view values;  // The row without its origin: what makes a version.
    bool removed = false;     // Its stream says that it ends the row.
    formats::Evidence evidence = 0;

    // The unsure spellings among the values that decide whether it is dropped: its key, and those
    // that an erasure or `skip_rows` goes by. These must be settled even if it is.
    formats::Evidence deciding = 0;

    // If `ingest` landed it from a file, a hash of that file's name; or else 0.
    uint64_t source = 0;

    Status status;                // Fails for a bad record.
    std::vector<Error> nulled;    // Bad values that on_bad_value = "null" let by.
    bool names_a_column = false;  // It is the first here to name one of the file's columns.
  };

  Decoder(const Grammar& grammar, formats::RecordFile& file, const FormerNames& former_names,
          formats::Conventions conventions, KeyRange range);

  // Null for a record of another range. One without a key is of the first.
  Record* decode(std::string_view bytes, uint64_t number);

  // What the keys of other ranges' records showed. Every range must read a key in the same way, or
  // each could take a record for another's.
  [[nodiscard]] formats::Evidence other_keys() const { return other_keys_; }

  // These look at the record last decoded. A value that is bad is NULL to them.
  [[nodiscard]] bool is_erased();
  void append_rule_row(Buffer<char>& out);

  // A value that showed this bit, for a message. Empty if the record may be an erased entity's.
  [[nodiscard]] std::string field_showing(formats::Evidence bit);

  // For each of the file's columns, the first record here that named it; 0 if none did.
  [[nodiscard]] const std::vector<uint64_t>& first_records() const { return first_records_; }

  // Fails once a record has had a column under a former name alone.
  [[nodiscard]] const Status& names() const { return names_; }

 private:
  const Target& target_of(const formats::Field& field, uint64_t number);
  bool is_in_range(uint64_t number);
  void meet_column(uint32_t column, uint64_t number);
  void take_bad_value(const Target& target, const formats::Field& field);
  void check_record(size_t vital_values);
  [[nodiscard]] Status check_names() const;
  void check_named_once(const Column& column);
  void part_values();
  void note_landing(std::string_view bytes);
  void take_origin(const Target& target, const formats::Field& field);
  formats::Evidence append_cells(formats::ValueParser& parser, std::span<const Column> columns,
                                 size_t list, Buffer<char>& out);
  bool matches_erasure(formats::ValueParser& parser, formats::Evidence& evidence);
  void sort_cells(Buffer<char>& row);

  const Grammar& grammar_;
  formats::RecordFile& file_;
  const FormerNames& former_names_;
  std::unique_ptr<formats::Splitter> splitter_;
  KeyRange range_;
  formats::ValueParser parser_;
  formats::ValueParser other_way_;  // By the opposite conventions.
  bool minds_landing_;              // A landed record is read by other rules than the rest.
  bool own_spelling_ = false;       // Of the record at hand.
  bool minds_former_names_ = false;
  Status names_;
  formats::Evidence other_keys_ = 0;
  std::vector<Target> targets_;
  std::vector<uint64_t> first_records_;
  size_t vital_columns_;
  std::vector<ColumnId> origin_columns_;

  // For the rules' columns and then each erasure's: their names, folded.
  std::vector<std::vector<std::string>> wanted_;

  formats::Fields fields_;
  Record record_;
  std::vector<ColumnId> given_;  // The columns with aliases that the record has a value for.
  FixedCell room_;
  Buffer<char> row_, key_, values_, scratch_;
  std::vector<std::pair<ColumnId, std::string_view>> cells_;
};

// For a record that has fewer fields than its header.
Error short_row(size_t missing);

// "isin = 'XS1'", for messages.
std::string describe_key(const Shape& shape, std::string_view row);

}  // namespace varve::history
