// Keeping withdrawn files out of the lineage of what is still believed.
//
// A belief cites the record that first gave its values. If that record's delivery is withdrawn and
// the next delivery said the same, the belief stays, and must cite that one instead.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "load/current.h"
#include "load/plan.h"
#include "load/reader.h"

namespace varve::load {

class Citations {
 public:
  // A belief that cites a file of a withdrawn delivery.
  struct Stale {
    int64_t belief;
    Hash128 key;
    Instant valid_from;
  };

  // All three arguments must outlive this object.
  Citations(const Plan& plan, DeliveryReader& reader, const table::SchemaVersion& schema)
      : plan_(plan), reader_(reader), schema_(schema) {}

  // Finds the beliefs that cite any version of a file of these deliveries.
  Status find_stale(const table::Table& table, CurrentRows& current,
                    const std::set<Instant>& withdrawn);

  [[nodiscard]] std::span<const Stale> stale() const { return stale_; }
  [[nodiscard]] bool is_stale(int64_t belief) const;

  // Makes a stale belief's row cite its record in the delivery at which the row now starts. If that
  // delivery can no longer be read, the record is left unknown, and so is the file if it has
  // several.
  Status cite_anew(table::StoredRow& row);

 private:
  struct Place {
    uint64_t value_hash;
    uint32_t file;
    uint64_t record;
  };
  using Places = std::unordered_map<Hash128, Place, Hash128::Hasher>;

  Result<Places> read_places(const Delivery& delivery);

  const Plan& plan_;
  DeliveryReader& reader_;
  const table::SchemaVersion& schema_;
  std::vector<Stale> stale_;  // They are in order of belief.
  // For each delivery read so far, it says where the stale beliefs' keys are.
  std::map<Instant, Places> places_;
};

}  // namespace varve::load
