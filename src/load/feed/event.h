// A record of a `changes` table, and the order in which such records take effect.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "load/parsed_row.h"
#include "table/sequence.h"

namespace varve::load {

struct Event {
  Hash128 key;
  Instant time;
  Instant delivery;
  const ParsedRow* parsed_row;
  bool deletes = parsed_row->deleted;  // It is kept here so that ordering touches no row.
  bool is_stored = false;              // An earlier load took it.

  [[nodiscard]] bool truncates() const { return key == kTruncateKey; }
  [[nodiscard]] std::string_view row() const { return parsed_row->row(); }
};

Buffer<Hash128> keys_of(std::span<const Event> events);

// Returns kForever if there are none.
Instant earliest(std::span<const Event> events);

class EventOrder {
 public:
  // `file_names` must have the files of all the events that will be ordered.
  EventOrder(const table::SchemaVersion& schema, const std::deque<std::string>& file_names);

  // Events from a stream land in the stream's order, so a tie goes to the later one.
  [[nodiscard]] bool is_streamed(const Event& event) const {
    return has(origin_time_, event.row());
  }

  // Compares two events whatever their keys. It returns zero if nothing that the user set, other
  // than `_record`, tells them apart.
  [[nodiscard]] int compare(const Event& a, const Event& b) const;
  bool operator()(const Event& a, const Event& b) const;
  [[nodiscard]] bool is_first_in_files(const Event& a, const Event& b) const;

  // Returns the events' positions, by `numbers` and then in order. The events of one key must have
  // a number of their own, below `bound`. Counting leaves only each key's few to be compared.
  [[nodiscard]] Buffer<uint32_t> sorted(std::span<const Event> events,
                                        std::span<const uint32_t> numbers, size_t bound) const;

  // Tells whether an event is passed over if one before it has a higher sequence. That is so for
  // all the events of a table with no `time`. It is so for a read of Debezium's snapshot too, which
  // can be made after a change that it does not show.
  [[nodiscard]] bool may_give_way(std::string_view row) const;

  // Tells whether Debezium's log has two changes in the other order than their times put them in.
  [[nodiscard]] bool is_against_log(const Event& earlier, const Event& later) const;

  // Tells whether an event's sequence is higher than that of `top`, which may be null. One that SQL
  // wrote stands outside the source's sequence.
  [[nodiscard]] bool outranks(std::string_view row, const ParsedRow* top) const;

  [[nodiscard]] bool gives_way(std::string_view row, const ParsedRow* top) const {
    return top != nullptr && may_give_way(row) && sequence_.compare(row, top->row()) < 0;
  }

  // Returns the stored columns that outranks() looks at, in order of id.
  [[nodiscard]] std::vector<Column> ranking_columns() const;

 private:
  static bool has(const Column* column, std::string_view row) {
    return column != nullptr && find_cell(row, column->id);
  }
  static bool has(const Column* column, std::string_view row, std::string_view value) {
    return column != nullptr && find_cell(row, column->id) == value;
  }

  table::Sequence sequence_;
  bool goes_by_sequence_;
  const Column* origin_time_;
  const Column* origin_op_;
  const Column* writer_;
  const Column* debezium_op_;
  const std::deque<std::string>& file_names_;
  std::vector<Instant> part_times_;  // It has each file's time specifier.
};

}  // namespace varve::load
