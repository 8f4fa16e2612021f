// Keeps a KeyIndex between runs, as a base and the slots that changed since, so that an ordinary
// day writes little. It is tied to the table's last load, and checksummed: when in doubt it is not
// used.
#pragma once

#include <optional>

#include "load/index.h"
#include "load/key_range.h"
#include "table/table.h"

namespace varve::load {

class IndexCache {
 public:
  // A cache is used only by its owner: a number that stands for the table as of one load.
  static uint64_t owner_of(const table::Table& table);

  IndexCache(const table::Table& table, KeyRange range, uint64_t owner);

  // Returns the index of the range's open beliefs, if a sound one was kept.
  Result<std::optional<KeyIndex>> read();

  // These save an index in two steps. The first does nearly all the work, and leaves a cache that
  // no one uses, so it can be done while the load commits.
  Status prepare(KeyIndex index);
  Status publish(uint64_t new_owner);

 private:
  // The changes file is its checksum, a Header, then Changes. The base file is bare arrays.
  struct Header {
    uint64_t owner;
    uint64_t base;  // It is the base file's checksum.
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

  store::ObjectStore& store_;
  std::string base_key_, changes_key_;
  uint64_t owner_;
  Header base_{};  // It describes the base that was read or written, and is all zero if none was.
  Buffer<char> changes_;  // This is the changes file, between the two steps.
};

}  // namespace varve::load
