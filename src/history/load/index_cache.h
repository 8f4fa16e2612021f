// Keeps a KeyIndex between runs, as a base and the slots that changed since, so that an ordinary
// day writes little. It is tied to the table's last load, and checksummed: when in doubt it is not
// used.
#pragma once

#include <optional>

#include "history/load/index.h"
#include "history/table.h"

namespace varve::history {

class IndexCache {
 public:
  // The index of the table's open beliefs, if a sound one was kept.
  Result<std::optional<KeyIndex>> read(const Table& table);

  // `index` must be of the open beliefs as of the table's last load.
  Status write(const Table& table, KeyIndex index) const;

 private:
  // The changes file is its checksum, a Header, then Changes. The base file is bare arrays.
  struct Header {
    uint64_t owner;
    uint64_t base;  // Its checksum.
    uint64_t base_slots;
    uint64_t table_size;
    uint64_t entries;
    uint64_t slots;
    Instant watermark;
    uint64_t conventions;
  };

  struct Change;

  static std::vector<std::span<char>> base_arrays(KeyIndex& index);
  static void drop_empty_slots(KeyIndex& index);

  Header base_{};  // Describes the base that was read; all zero if none was.
};

}  // namespace varve::history
