// Beliefs, events and amendments, to and from a table's data files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "table/table.h"

namespace varve::table {

// A belief, an event or an amendment; docs/format.md says which members each uses. kForever is
// stored as NULL.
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
  std::string_view values;  // It is a row of cells (base/row.h).
};

// Writes one data file, for the caller to commit.
class RowWriter {
 public:
  // `own_columns` must be in order of id, and include every column that the rows have.
  RowWriter(const Table& table, Content content, std::span<const Column> own_columns);
  RowWriter(RowWriter&&) noexcept;
  ~RowWriter();

  // The rows' text need not outlive the call. It is best to pass a few thousand rows at a time.
  Status write(std::span<const StoredRow> rows);

  [[nodiscard]] bool is_empty() const;

  // Adds the file to `written`. If there were no rows, no file is made.
  Status finish(std::vector<delta::DataFile>& written);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Scan {
  std::vector<delta::DataFile> files;

  // A row group may be skipped if every valid_from in it is earlier than this.
  Instant from = kBeginning;

  // This says which members `keep` looks at: the id alone; the id, times and hashes; or those and
  // the file.
  enum Members : uint8_t { Id, Narrow, NarrowAndFile };
  Members keep_needs = Narrow;

  // Picks rows before their lineage and values are read. It is called from several threads. If it
  // is null, every row is kept.
  std::function<bool(StoredRow&)> keep;

  // Set this if `take` needs `file`, `record`, `deleted` and `values`.
  bool whole_rows = false;

  // If it is set, only these stored columns are read. For `values` they must be in order of id.
  std::optional<std::vector<Column>> columns;

  // Gets the kept rows of one row group, in stored order, one call at a time.
  std::function<Status(std::span<const StoredRow>)> take;

  // If it is set, it is called in place of `take`, with those rows' keys and `columns`.
  std::function<Status(std::span<const Hash128>, std::span<delta::Vector>)> take_columns;
};

// Rows come as stored: amendments are not applied.
Status scan_rows(const Table& table, const Scan& scan);

}  // namespace varve::table
