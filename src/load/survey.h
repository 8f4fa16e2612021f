// Judges a file as a whole: its spelling, its bad records and its columns. A load and `ingest` both
// do so with this code, so that they refuse the same files in the same words.
#pragma once

#include <functional>

#include "load/file_pass.h"

namespace varve::load {

// Opens the same file afresh at each call.
using FileOpener = std::function<Result<OpenFile>()>;

struct Survey {
  formats::FileEvidence evidence;
  // It holds an error if the file as a whole is damaged. The evidence is then that of the records
  // before the damage.
  Status status;
  Status names;  // It has the same meaning as in FileRows.
  // It holds enough of them to tell whether there are too many.
  std::vector<RecordFault> bad_records;
  std::vector<Target> columns;  // It is empty if the file has no good record.
  Leeway leeway;
};

// Returns the columns of a file. Without a header, they are those that its parsed records name, in
// order of appearance. `first_records` is as in FileRows.
std::vector<Target> targets_of(const OpenFile& opened, ColumnRegistry& registry,
                               std::span<const uint64_t> first_records);

Leeway leeway_of(const ParseContext& parsing, const formats::RecordFile& file, Kinds kinds);

// Does as in faults.h, and finds the line in the file.
Status judge_records(const config::Table& table, const FileOpener& open,
                     std::span<const RecordFault> bad_records);

// Reads the whole file, and keeps no rows.
//
// Fails, with the values and lines that show why, if the file does not settle its conventions. A
// damaged file fails only if it has a value that the lost part could bear on.
Result<Survey> survey_file(const ParseContext& parsing, const FileOpener& open);

// Returns the line of one of the file's records, or 0 if it cannot be found, since a message
// without its line is better than none.
uint64_t line_of(const FileOpener& open, uint64_t record);

}  // namespace varve::load
