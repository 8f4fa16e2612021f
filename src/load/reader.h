// Reads the parts of a delivery, and gives the verdict on each file as a whole.
//
// A first reading takes two short cuts: it assumes the conventions of the file before, and it
// passes over the records that the index knows. Neither may change a verdict, so DeliveryReader
// reads again wherever one could have.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "load/file_pass.h"
#include "load/plan.h"
#include "load/split/messages.h"
#include "load/survey.h"
#include "load/unpacker.h"

namespace varve::load {

// What a delivery says. Nothing of it counts until the load takes it.
struct ParsedDelivery {
  table::SchemaVersion schema;  // It includes the columns that the delivery adds.
  RowArena arena;
  Buffer<const ParsedRow*> parsed_rows;
  uint64_t hits = 0;  // It counts the records that were not parsed, because the index knew them.
  std::optional<Bits> unseen;  // If the index was used, these are its rows that no record matched.
  uint64_t skipped = 0;
  uint64_t erased = 0;  // It counts the records that erasures held back.
  uint64_t faults = 0;  // It counts the bad values and records that were let by.
  std::vector<std::string> files_with_erased;
  formats::Conventions conventions;
  bool reads_to_end = false;                // It has the same meaning as in FilePass.
  std::vector<table::LedgerEntry> entries;  // There are entries only for the files that are new.
  std::vector<Hash128> bad_keys;  // These are the keys of the bad records that were let by.

  // If the delivery is refused, these are its faults. The first is the one that refuses it.
  std::vector<Error> refusals;
  bool stopped_at_repeat = false;  // A part was not read to its end, so this must be refused.
  bool lacks_a_part = false;       // A part was refused as a whole, so its rows are not here.
};

// What becomes of a reading that did not refuse its delivery.
enum class ReadOutcome {
  Stands,
  // The file settles on other conventions than were assumed, so it is read again.
  WrongConventions,
  NeedsEveryRecord,  // The verdict needs a record that the index passed over.
};

class DeliveryReader {
 public:
  enum class Parts {
    New,      // Reads only the parts that the history does not hold.
    All,      // Parses every record of every part.
    Changed,  // Reads every part, but parses only the records that the index does not know.
  };

  DeliveryReader(const ParseContext& parsing, Unpacker& files, RangeTask* range_task,
                 std::function<void(uint64_t bytes)> progress)
      : parsing_(parsing), files_(files), range_task_(range_task), progress_(std::move(progress)) {}

  // Judges a reading once it has all its parts, even if some of their records refuse it already. It
  // is called again for each new reading.
  using Check = std::function<Result<ReadOutcome>(ParsedDelivery&)>;

  // An error of kind Data refuses the delivery. Parsed rows get fingerprints if there is an index.
  Result<ParsedDelivery> read(const Delivery& delivery, const table::SchemaVersion& schema,
                              Parts parts, const KeyIndex* index, const Check& check = nullptr);

  // Returns, once, all the faults for which read() last refused a delivery.
  std::vector<Error> take_faults() { return std::exchange(faults_, {}); }

  // Returns the number that stands for this file in ParsedRow::file.
  uint32_t file_number(std::string_view file);
  [[nodiscard]] const std::deque<std::string>& file_names() const { return file_names_; }

  // Two records that may not both be there.
  using Clash = std::pair<const ParsedRow*, const ParsedRow*>;

  // Refuses the reading for each clash, with an error like `kind` that names the key and both
  // places.
  void refuse(const Delivery& delivery, ParsedDelivery& reading, std::span<const Clash> clashes,
              const Error& kind);

 private:
  // A task of a split load gets only its own records, unless it asks for all.
  enum class Records { Own, All };
  Result<OpenFile> open(const Part& part, Records records = Records::Own);
  FileOpener opener(const Part& part, Records records = Records::Own);
  Result<ReadOutcome> read_part(const Part& part, const Delivery& delivery, const KeyIndex* index,
                                ParsedDelivery& reading);
  Result<ReadOutcome> judge_spelling(const Part& part, FileRows& rows, ParsedDelivery& reading);
  Status admit(const Part& part, const OpenFile& file, const FileRows& rows,
               table::SchemaVersion& schema);
  [[nodiscard]] Leeway leeway(const Part& part, const OpenFile& file, const FileRows& rows) const;
  Result<ReadOutcome> judge_columns(const Part& part, const OpenFile& file, const FileRows& rows,
                                    table::SchemaVersion& schema);
  Status list_bad_records(const Part& part, FileFaults& faults, ParsedDelivery& reading);
  Status add_entries(const Part& part, const Delivery& delivery, const OpenFile& file,
                     FileRows& rows, ParsedDelivery& reading);
  Status find_fault_lines(const Part& part, FileFaults& faults);
  Status tell_driver(const Part& part, FileRows& rows);

  const ParseContext& parsing_;
  Unpacker& files_;
  RangeTask* range_task_;  // It is null unless this is one task of a split load.
  std::function<void(uint64_t)> progress_;
  std::vector<Error> faults_;
  std::deque<std::string> file_names_;
  std::map<std::string_view, uint32_t> file_numbers_;
};

}  // namespace varve::load
