// One pass over a file, on every core: split it, pass over the records that the index knows, and
// parse the rest.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "history/load/decoder.h"
#include "history/load/draft.h"
#include "history/load/index.h"

namespace varve::history {

// Its error has no place yet: finding a record's line is left until it is needed.
struct RecordFault {
  uint64_t record;
  Hash128 key;  // Zero if the record has none.
  Error error;
  uint64_t source = 0;  // As in Decoder::Record.
  bool unsure = false;  // It has a value that the file's conventions bear on.
};

// A file with as many threads as are worth giving it.
struct OpenFile {
  std::unique_ptr<formats::RecordFile> records;
  size_t threads = 1;
  store::ObjectInfo info;
  FormerNames former_names;
};

// As formats::open_records.
Result<OpenFile> open_file(std::unique_ptr<store::ObjectReader> object, formats::FileType type,
                           const formats::ReadOptions& options,
                           std::unique_ptr<formats::ByteStream> stream = nullptr);

struct FileRows {
  DraftArena arena;
  Buffer<const Draft*> drafts;
  uint64_t records = 0;
  uint64_t hits = 0;
  uint64_t skipped = 0;
  uint64_t erased = 0;  // The records that erasures held back.

  // Each in order of record, and cut short past what is worth keeping.
  std::vector<RecordFault> bad_records;
  std::vector<RecordFault> nulled_values;
  uint64_t nulled_count = 0;

  // The pass was given up at a fault that no other reading of the file would mend.
  bool stopped = false;
  Status damage;  // To the file as a whole.
  Status names;   // Fails if a record has a column under a former name alone.

  formats::FileEvidence evidence;
  std::map<formats::Evidence, formats::Witness> witnesses;  // `line` holds a record's number.

  // For each of the file's columns, the first parsed record that named it; 0 if none did.
  std::vector<uint64_t> first_records;
};

struct FilePass {
  const Grammar& grammar;
  formats::Conventions conventions;
  uint32_t file_number = 0;

  // A survey finds out how the file spells its values, and which records are dropped or bad. It
  // keeps no rows, and reads every record whatever its range and whatever faults it meets.
  bool is_survey = false;

  // With a salt, drafts get fingerprints; with the index's rows that are yet `unseen`, their
  // records are passed over, and they are taken out of it.
  std::optional<Hash128> salt;
  const KeyIndex* index = nullptr;
  Bits* unseen = nullptr;

  std::function<void(uint64_t bytes)> progress;
};

Result<FileRows> pass_over(const OpenFile& file, const FilePass& pass);

// Gives each fault its line. They must be in order of record, and the file must not have been read.
Status find_lines(formats::RecordFile& file, std::span<RecordFault> faults);

}  // namespace varve::history
