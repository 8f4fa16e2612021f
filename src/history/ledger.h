// The ledger: which files a table was loaded from, and what was decided about them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "history/table.h"

namespace varve::history {

// One row. docs/format.md says which members each kind uses.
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
    Lift
  };

  Kind kind = Commit;
  Instant system_time = 0;
  Instant valid_time = kForever;  // kForever is NULL.
  std::string file;
  uint64_t size = 0;
  std::string stamp;
  std::string checksum;
  uint64_t record = 0;
  Hash128 key{};
  std::string detail;  // JSON.
};

// The `detail` of a Commit entry.
struct CommitDetail {
  std::string operation;  // load, accept, withdraw, rebuild, alter, erase, lift, archive or retain
  std::string run;        // One id for all the commits of a command.
  std::string user;
  std::string reason;
  bool replayed = false;
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
  std::string options;  // JSON: the table's settings that differ from the defaults.

  [[nodiscard]] std::string to_json() const;
  static Result<CommitDetail> from_json(std::string_view text);
};

// The operating system's name for whoever runs this process.
std::string current_user();

// All entries, in order of system time, and within a load in the order written.
Result<std::vector<LedgerEntry>> read_ledger(const Table& table);
Result<std::vector<LedgerEntry>> read_ledger_file(const Table& table, const delta::DataFile& file);

// Writes one data file, for the caller to commit.
Result<delta::DataFile> write_ledger(const Table& table, std::span<const LedgerEntry> entries);

}  // namespace varve::history
