// Beliefs, events and amendments, to and from a table's data files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "history/table.h"

namespace varve::history {

// A belief, an event or an amendment; docs/format.md says which members each uses. kForever is
// NULL.
struct StoredRow {
  int64_t id = 0;
  Instant system_from = 0;
  Instant system_to = kForever;
  Instant valid_from = 0;
  Instant valid_to = kForever;
  Hash128 key{};
  uint64_t value_hash = 0;
  std::string_view file;
  int64_t record = 0;
  bool deleted = false;
  std::string_view values;  // A row of cells (base/row.h).
};

// Writes one data file, for the caller to commit.
class RowWriter {
 public:
  // `columns` must include all that the rows have, in order of id.
  RowWriter(const Table& table, Content content, std::span<const Column> columns);
  ~RowWriter();

  // The rows' text need not outlive the call. A few thousand at a time is best.
  Status write(std::span<const StoredRow> rows);

  // Adds the file to `written`, unless there were no rows: then there is no file.
  Status finish(std::vector<delta::DataFile>& written);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Scan {
  std::vector<delta::DataFile> files;

  // Row groups with no valid_from this late may be passed over.
  Instant from = kBeginning;

  // What `keep` looks at: the id alone; ids, times and hashes; or those and the file.
  enum Members : uint8_t { Id, Narrow, NarrowAndFile };
  Members keep_needs = Narrow;

  // Picks rows before their lineage and values are read. Called from several threads. Null: all.
  std::function<bool(StoredRow&)> keep;

  // Whether `take` needs `file`, `record`, `deleted` and `values`.
  bool whole_rows = false;

  // Gets the kept rows of one row group, in stored order, one call at a time.
  std::function<Status(std::span<const StoredRow>)> take;
};

// Rows come as stored: amendments are not applied.
Status scan_rows(const Table& table, const Scan& scan);

}  // namespace varve::history
