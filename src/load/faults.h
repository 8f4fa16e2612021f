// A file's bad records and values: how many it may have, and how those that are let by are listed.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "config/table.h"
#include "table/ledger.h"

namespace varve::load {

inline constexpr size_t kMaxNulledValues = 10'000;  // At most this many are listed for one file.

inline constexpr size_t kMostFaults = 100;  // At most this many are listed for a refusal.

// A fault of one record. Its error may have no place yet, because finding a record's line is left
// until it is needed.
struct RecordFault {
  uint64_t record;
  // It is zero if the record has no key, or if it is a snapshot's and its key is in doubt.
  Hash128 key;
  Error error;
  uint64_t source = 0;  // It has the same meaning as in Decoder::Record.
  bool unsure = false;  // The record has a value that depends on the file's conventions.
};

struct FileFaults {
  // Both lists are in order of record, and are cut short once they hold enough.
  std::vector<RecordFault> bad_records;
  std::vector<RecordFault> nulled_values;
  uint64_t nulled_count = 0;

  [[nodiscard]] uint64_t count() const { return bad_records.size() + nulled_count; }

  // Takes in the faults of other records of the same file.
  void add(FileFaults others);

  // Returns the ledger's entries for a file that was loaded with them.
  [[nodiscard]] std::vector<table::LedgerEntry> entries(const std::string& file,
                                                        Instant time) const;
};

// Tells whether no setting lets this bad record by.
bool is_fatal(const config::Table& table, const RecordFault& fault);

// Returns a bad record's error with its place. It must have its line already, if there is one.
Error placed(const RecordFault& fault, const std::string& file);

// Returns the faults of a refused delivery other than `first`, each once and in order of place.
std::vector<Error> further_faults(const Error& first, std::vector<Error> all);

// Fails with the first bad record if the file has more than `max_bad_records` allows, or a fatal
// one. `line_of` gives a record's line, or 0.
Status judge_records(const config::Table& table, std::span<const RecordFault> bad_records,
                     const std::function<uint64_t(const RecordFault&)>& line_of);

// Keeps, for each file and code, the warning about the first record.
std::vector<Error> first_of_each(std::vector<Error> warnings);

}  // namespace varve::load
