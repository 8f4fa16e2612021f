// Where an entity is in one history: its rows, and the ledger's errors about its records.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "history/ledger.h"
#include "history/upkeep/entity.h"
#include "history/upkeep/id_set.h"

namespace varve::history {

class Traces {
 public:
  // `owns` is asked of each stored row's values. Rows with one of `key_hashes` count too.
  static Result<Traces> find(const Table& table, std::span<const LedgerEntry> ledger,
                             const std::function<bool(std::string_view values)>& owns,
                             std::span<const Hash128> key_hashes);

  // Also counts the errors about records that left no row to go by: those that quote the entity,
  // and in a table with no key those whose record in the raw file is the entity's. Where that file
  // can no longer be read, the record may be anyone's, and counts.
  Status find_in_records(const Entity& entity, const Table& table,
                         std::span<const LedgerEntry> ledger, const config::Table& settings,
                         store::ObjectStore& lake);

  [[nodiscard]] bool is_about_it(const LedgerEntry& entry) const;

  IdSet ids;              // Of its beliefs and events.
  uint64_t versions = 0;  // How many of those are beliefs.

 private:
  enum class Owner : uint8_t { Unknown, Entity, Another };
  using Records = std::map<uint64_t, Owner>;

  std::set<Hash128> keys_;
  std::map<std::string, Records, std::less<>>
      faulty_;  // By file: the records that errors are about.
};

}  // namespace varve::history
