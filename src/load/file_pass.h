// One pass over a file, on every core: split it, pass over the records that the index knows, and
// parse the rest.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "formats/format.h"
#include "load/decoder.h"
#include "load/faults.h"
#include "load/index.h"
#include "load/parsed_row.h"

namespace varve::load {

// A file with as many threads as are worth giving it.
struct OpenFile {
  std::unique_ptr<formats::RecordFile> records;
  size_t threads = 1;
  store::ObjectInfo info;
  FormerNames former_names;
  // If `records` gives only those of one range, this counts all that the file has.
  std::optional<uint64_t> all_records;
};

// Opens the file with formats::open_records, and chooses how many threads will read it.
Result<OpenFile> open_file(std::unique_ptr<store::ObjectReader> object, formats::FileType type,
                           const formats::ReadOptions& options,
                           std::unique_ptr<formats::ByteStream> stream = nullptr);

// What the good records of a file do.
struct Kinds {
  bool has_rows = false;
  bool has_deletes = false;  // Truncates and tombstones count as deletes.

  [[nodiscard]] bool has_only_deletes() const { return has_deletes && !has_rows; }
  Kinds& operator|=(Kinds other) {
    has_rows |= other.has_rows;
    has_deletes |= other.has_deletes;
    return *this;
  }
};

struct FileRows {
  RowArena arena;
  Buffer<const ParsedRow*> parsed_rows;
  uint64_t records = 0;
  uint64_t hits = 0;
  uint64_t of_other_ranges = 0;
  uint64_t skipped = 0;
  uint64_t erased = 0;  // It counts the records that erasures held back.

  Kinds kinds;
  FileFaults faults;

  // The pass met a fault that no other reading of the file would mend, and went on only for as long
  // as it took to list some more.
  bool stopped = false;
  bool stopped_at_repeat = false;  // It did the same for a key that seems to come twice.
  bool may_hide_a_fault = false;   // It stopped, and an earlier record may be bad too.
  Status status;                   // It holds an error if the file as a whole is damaged.
  Status names;  // It holds an error if a record has a column under a former name alone.

  formats::FileEvidence evidence;
  // In these witnesses, `line` holds a record's number.
  std::map<formats::Evidence, formats::Witness> witnesses;

  // For each of the file's columns, it holds the first parsed record that named it, or 0 if none
  // did.
  std::vector<uint64_t> first_records;
};

struct FilePass {
  const ParseContext& parsing;
  formats::Conventions conventions;
  uint32_t file_number = 0;

  // A survey finds out how the file spells its values, and which records are dropped or bad. It
  // keeps no rows, and reads every record whatever its range and whatever faults it meets.
  bool is_survey = false;
  bool reads_to_end = false;     // No bad record stops it.
  bool stops_at_repeat = false;  // A key that comes twice is likely to refuse the file.
  bool stops_at_row = false;     // The file is of use only if it has nothing but deletes.

  // If there is a salt, parsed rows get fingerprints. If there is also an index, a record that
  // matches one of its `unseen` rows is not parsed, and that row is taken out of `unseen`.
  std::optional<Hash128> salt;
  const KeyIndex* index = nullptr;
  Bits* unseen = nullptr;

  std::function<void(uint64_t bytes)> progress;
};

Result<FileRows> pass_over(const OpenFile& file, const FilePass& pass);

// Gives each fault its line. They must be in order of record, and the file must not have been read.
Status find_lines(formats::RecordFile& file, std::span<RecordFault> faults);

}  // namespace varve::load
