// Where an entity is in one history: its rows, and the ledger's errors about its records.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "table/entity.h"
#include "table/id_set.h"
#include "table/ledger.h"

namespace varve::maintain {

class Traces {
 public:
  // `owns` is asked of each stored row's values. Rows with one of `key_hashes` count too.
  static Result<Traces> find(const table::Table& table, std::span<const table::LedgerEntry> ledger,
                             const std::function<bool(std::string_view values)>& owns,
                             std::span<const Hash128> key_hashes);

  // Adds the errors about records that left no row to go by: those that quote the entity, and in a
  // table with no key those whose record in the raw file is the entity's. Where that file can no
  // longer be read, the record may be anyone's, and counts.
  Status find_in_records(const table::Entity& entity, const table::Table& table,
                         std::span<const table::LedgerEntry> ledger, const config::Table& settings,
                         store::ObjectStore& lake);

  [[nodiscard]] bool is_about_it(const table::LedgerEntry& entry) const;

  table::IdSet ids;       // These are the ids of the entity's beliefs and events.
  uint64_t versions = 0;  // It counts those that are beliefs.

 private:
  enum class Owner : uint8_t { Unknown, Entity, Another };
  using Records = std::map<uint64_t, Owner>;

  std::set<Hash128> keys_;
  std::map<std::string, Records, std::less<>>
      faulty_;  // For each file, it lists the records that errors are about.
};

}  // namespace varve::maintain
