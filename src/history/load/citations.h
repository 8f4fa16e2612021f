// Keeping withdrawn files out of the lineage of what is still believed.
//
// A belief cites the record that first gave its values. If that record's delivery is withdrawn and
// the next delivery said the same, the belief stays, and must cite that one instead.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "history/load/current.h"
#include "history/load/plan.h"
#include "history/load/reader.h"

namespace varve::history {

class Citations {
 public:
  // A belief that cites a file of a withdrawn delivery.
  struct Stale {
    int64_t belief;
    Hash128 key;
    Instant valid_from;
  };

  // All three must outlive this.
  Citations(const Plan& plan, DeliveryReader& reader, const Shape& shape)
      : plan_(plan), reader_(reader), shape_(shape) {}

  // Finds the beliefs that cite any version of a file of these deliveries.
  Status find_stale(const Table& table, CurrentRows& current, const std::set<Instant>& withdrawn);

  [[nodiscard]] std::span<const Stale> stale() const { return stale_; }
  [[nodiscard]] bool is_stale(int64_t belief) const;

  // Makes a stale belief's row cite its record in the delivery at which the row now starts. If that
  // delivery can no longer be read, the record is left unknown, and so is the file if it has
  // several.
  Status cite_anew(StoredRow& row);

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
  const Shape& shape_;
  std::vector<Stale> stale_;          // In order of belief.
  std::map<Instant, Places> places_;  // Of the stale beliefs' keys, in each delivery read so far.
};

}  // namespace varve::history
