// One record's bytes to a typed row.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/records.h"
#include "formats/values/parser.h"
#include "load/columns.h"
#include "load/former_names.h"
#include "load/key_range.h"
#include "load/rules.h"
#include "table/erasure.h"

namespace varve::load {

// All that gives a table's records their meaning, for one load.
struct ParseContext {
  const config::Table& table;
  formats::ReadOptions options;
  ColumnRegistry& registry;
  KeyRange range;  // This load reads only the records whose keys are in this range.
  Rules rules;
  std::vector<table::Erasures> erasures;
  std::map<std::string, LoadedNames> former_names;      // The keys are file names.
  std::shared_ptr<formats::Deriver> deriver_of_loaded;  // It knows the columns' former names too.

  // Compiles the rules, and takes the erasures and the former names from the table's ledger.
  Status prepare(const table::Table& stored, std::span<const table::LedgerEntry> ledger);
  Status learn_former_names(const table::Table& stored, std::span<const table::LedgerEntry> ledger);

  // Returns the options to open a file with. Only one that was loaded before has former names.
  [[nodiscard]] formats::ReadOptions options_for(const FormerNames& names) const;

  [[nodiscard]] bool may_drop() const { return !table.skip_rows.empty() || !erasures.empty(); }

  // Tells whether the table's settings make some records deletes.
  [[nodiscard]] bool may_delete() const {
    return !table.semantics.deleted.empty() || table.semantics.may_truncate();
  }
};

// Returns what one of a file's columns stands for in the table.
Target target_in(const formats::RecordFile& file, uint32_t column, const FormerNames& former_names,
                 ColumnRegistry& registry);

formats::ReadOptions read_options(const config::Table& table, const table::SchemaVersion* schema);

// Sets the names in the options anew, for a table whose columns have changed.
void learn_names(const config::Table& table, const table::SchemaVersion* schema,
                 formats::ReadOptions& options);

// What a record's faults leave unread. A delete can do without the values, and a truncate without
// the key too.
enum class Harm : uint8_t { None, Values, Key, Whole };

// All that decides whether a record is kept, apart from the table's rules.
struct RecordFacts {
  Status status;              // It holds an error if the record is bad.
  std::vector<Error> nulled;  // These are the bad values that on_bad_value = "null" let by.
  // If `ingest` landed the record from a file, this is a hash of that file's name. Otherwise it
  // is 0.
  uint64_t source = 0;
  Harm harm = Harm::None;
  bool has_sure_key = true;  // No fault of the record leaves a doubt of whose it is.
  bool is_written = false;   // SQL wrote it.

  // This is what the record's stream or envelope says that it does.
  enum Effect : uint8_t { Sets, Deletes, Truncates, Nothing } effect = Sets;

  [[nodiscard]] bool is_short() const { return !status && status.error().code == "short-row"; }
};

// Each thread that reads a file needs its own Decoder.
class Decoder {
 public:
  // A Record is valid until the next call of decode().
  struct Record {
    std::string_view row;
    std::string_view key;  // It holds only the key's cells.
    // It is the row without its origin and hidden columns. A change in it makes a new version.
    std::string_view values;
    formats::Evidence evidence = 0;

    // These are the unsure spellings in the values that decide whether the record is dropped: its
    // key, and those that an erasure or `skip_rows` looks at. They must be settled even if it is
    // dropped.
    formats::Evidence deciding = 0;

    RecordFacts facts;
    // It is the first record that this decoder has seen to name one of the file's columns.
    bool names_a_column = false;
  };

  Decoder(const ParseContext& parsing, formats::RecordFile& file, const FormerNames& former_names,
          formats::Conventions conventions, KeyRange range);

  // Returns null for a record of another range. A record without a key belongs to the first range.
  Record* decode(std::string_view bytes, uint64_t number);

  struct Key {
    Hash128 hash;  // It is zero if the record has no key.
    formats::Evidence evidence;
    bool names_a_column;  // It has the same meaning as in Record.
  };

  // Reads no more of a record than decides its range.
  Key key_of(std::string_view bytes, uint64_t number);

  // Returns the evidence from the keys of other ranges' records. Every range must read a key in the
  // same way, or each could take a record for another's.
  [[nodiscard]] formats::Evidence other_keys() const { return other_keys_; }

  // These look at the record last decoded. They treat a bad value as NULL.
  [[nodiscard]] bool is_erased();
  void append_rule_row(Buffer<char>& out);

  // Returns one of this decoder's rows with no cells but those that order it among the events. The
  // result is valid until the next call.
  std::string_view without_values(std::string_view row);

  // Returns a value that gave this bit of evidence, for a message. It is empty if the record may be
  // an erased entity's.
  [[nodiscard]] std::string field_showing(formats::Evidence bit);

  // Returns, for each of the file's columns, the first record decoded here that named it, or 0 if
  // none did.
  [[nodiscard]] const std::vector<uint64_t>& first_records() const { return first_records_; }

  // Fails once a record has had a column under a former name alone.
  [[nodiscard]] const Status& names() const { return names_; }

 private:
  const Target& target_of(const formats::Field& field, uint64_t number);
  void split(std::string_view bytes);
  Hash128 hash_key(uint64_t number, formats::Evidence& evidence);
  void meet_column(uint32_t column, uint64_t number);
  void take_bad_value(const Target& target, const formats::Field& field);
  void take_damage(std::string_view bytes, uint64_t number);
  void note_fault(Harm harm, Error error);
  void check_record(size_t vital_values);
  [[nodiscard]] bool is_placeholder(const formats::Field& field) const;
  [[nodiscard]] Status check_names() const;
  void check_named_once(const Column& column);
  void part_values();
  void note_landing(std::string_view bytes);
  void take_origin(const Target& target, const formats::Field& field);
  formats::Evidence append_cells(formats::ValueParser& parser, std::span<const Column> columns,
                                 size_t list, Buffer<char>& out);
  bool matches_erasure(formats::ValueParser& parser, formats::Evidence& evidence);
  void sort_cells(Buffer<char>& row);

  const ParseContext& parsing_;
  formats::RecordFile& file_;
  const FormerNames& former_names_;
  std::unique_ptr<formats::Splitter> splitter_;
  KeyRange range_;
  formats::ValueParser parser_;
  formats::ValueParser other_way_;  // It parses by the opposite conventions.
  bool minds_landing_;  // It is set if landed records must be read by other rules than the rest.
  bool own_spelling_ = false;  // The current record is in Varve's own spelling.
  bool minds_former_names_ = false;
  Status names_;
  formats::Evidence other_keys_ = 0;
  std::vector<Target> targets_;
  std::vector<uint64_t> first_records_;
  std::vector<std::string> vital_columns_;
  std::vector<ColumnId> unhashed_;    // These are the origin and hidden columns.
  std::vector<ColumnId> ordering_;    // These are those, and the time and the sequence.
  std::vector<ColumnId> exceptions_;  // They are the current record's, as in feed/merger.h.

  // It holds the folded names of the rules' columns, and then those of each erasure's.
  std::vector<std::vector<std::string>> wanted_;

  formats::Fields fields_;
  Record record_;
  // These are the columns with aliases that the record has a value for.
  std::vector<ColumnId> given_;
  FixedCell room_;
  Buffer<char> row_, key_, values_, scratch_;
  std::vector<std::pair<ColumnId, std::string_view>> cells_;
};

// Returns the error for a record that has fewer fields than its header.
Error short_row(size_t missing);

// Describes a row's key for a message, such as "isin = 'XS1'".
std::string describe_key(const table::SchemaVersion& schema, std::string_view row);

}  // namespace varve::load
