// The ledger: which files a table was loaded from, and what was decided about them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "table/table.h"

namespace varve::table {

// One row of the ledger. docs/format.md says which members each kind uses.
struct LedgerEntry {
  enum Kind : uint8_t {
    Commit,
    Load,
    Accept,
    Withdraw,
    Error,
    Reset,
    Erase,
    Archive,
    Horizon,
    Lift,
    Guard,
    Silent
  };

  Kind kind = Commit;
  Instant system_time = 0;
  Instant valid_time = kForever;  // kForever is stored as NULL.
  std::string file;
  uint64_t size = 0;
  std::string stamp;
  std::string checksum;
  uint64_t record = 0;
  Hash128 key{};
  std::string detail;  // It is JSON.
};

// The `detail` of a Commit entry.
struct CommitDetail {
  // It is load, accept, withdraw, rebuild, alter, erase, lift, archive or retain.
  std::string operation;
  std::string run;  // All the commits of one command share this id.
  std::string user;
  std::string reason;
  bool replayed = false;
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
  std::string options;  // It holds, as JSON, the table's settings that differ from the defaults.
  // These deliveries were loaded before, and this load changed what they say. The oldest is first.
  std::vector<Instant> restated;

  [[nodiscard]] std::string to_json() const;
  static Result<CommitDetail> from_json(std::string_view text);
};

// What a guard made of a delivery. It is the `detail` of a Guard entry.
struct GuardResult {
  std::string name;
  bool passed = true;
  bool warned = false;  // It failed, and the delivery was loaded with a warning.

  [[nodiscard]] std::string to_json() const;
  static Result<GuardResult> from_json(std::string_view text);
};

// Returns the operating system's name for whoever runs this process.
std::string current_user();

// Returns all entries, in order of system time, and within a load in the order written.
Result<std::vector<LedgerEntry>> read_ledger(const Table& table);
Result<std::vector<LedgerEntry>> read_ledger_file(const Table& table, const delta::DataFile& file);

// Writes one data file, for the caller to commit.
Result<delta::DataFile> write_ledger(const Table& table, std::span<const LedgerEntry> entries);

// Writes the ledger file of a load: a Commit entry and then `entries`, all at this system time.
Result<delta::DataFile> write_ledger_of_load(const Table& table, const CommitDetail& detail,
                                             std::vector<LedgerEntry> entries, Instant system_time);

}  // namespace varve::table
