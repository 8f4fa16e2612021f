#include "load/feed/event.h"

#include <algorithm>
#include <numeric>

#include "base/debezium.h"
#include "base/origin.h"
#include "lake/name.h"

namespace varve::load {

Buffer<Hash128> keys_of(std::span<const Event> events) {
  Buffer<Hash128> keys(events.size());
  parallel_ranges(keys.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) keys[i] = events[i].key;
  });
  return keys;
}

Instant earliest(std::span<const Event> events) {
  return events.empty() ? kForever : std::ranges::min(events, {}, &Event::time).time;
}

EventOrder::EventOrder(const table::SchemaVersion& schema,
                       const std::deque<std::string>& file_names)
    : sequence_(schema),
      goes_by_sequence_(schema.semantics.goes_by_sequence()),
      origin_time_(schema.find(origin::kTime)),
      origin_op_(schema.find(origin::kOp)),
      writer_(schema.find(origin::kUser)),
      debezium_op_(schema.semantics.is_debezium ? schema.find(debezium::kOp) : nullptr),
      file_names_(file_names) {
  for (const std::string& file : file_names) {
    const auto name = lake::FileName::parse(file);
    part_times_.push_back(name ? name->time.value_or(kBeginning) : kBeginning);
  }
}

int EventOrder::compare(const Event& a, const Event& b) const {
  const auto order_of = [](auto x, auto y) { return x == y ? 0 : x < y ? -1 : 1; };
  if (a.time != b.time) return order_of(a.time, b.time);
  if (const int order = sequence_.compare(a.row(), b.row()); order != 0) return order;
  const auto is_change = [&](const Event& event) {
    return !has(origin_op_, event.row(), origin::kScan);
  };
  return order_of(std::pair(is_change(a), a.delivery), std::pair(is_change(b), b.delivery));
}

bool EventOrder::operator()(const Event& a, const Event& b) const {
  if (const int order = compare(a, b); order != 0) return order < 0;
  if (is_streamed(a) != is_streamed(b)) return is_streamed(b);
  return is_first_in_files(a, b);
}

bool EventOrder::is_first_in_files(const Event& a, const Event& b) const {
  const auto place = [&](const ParsedRow& row) {
    return std::tie(part_times_[row.file], file_names_[row.file], row.record);
  };
  return place(*a.parsed_row) < place(*b.parsed_row);
}

Buffer<uint32_t> EventOrder::sorted(std::span<const Event> events,
                                    std::span<const uint32_t> numbers, size_t bound) const {
  Buffer<uint32_t> ends, positions(events.size());
  ends.assign(bound, 0);
  for (const uint32_t number : numbers) ++ends[number];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (uint32_t i = 0; i < events.size(); ++i) positions[ends[numbers[i]]++] = i;
  const auto is_before = [&](uint32_t a, uint32_t b) {
    if (events[a].time != events[b].time) return events[a].time < events[b].time;
    return (*this)(events[a], events[b]);
  };
  parallel_ranges(bound, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i)
      std::sort(&positions[i == 0 ? 0 : ends[i - 1]], &positions[ends[i]], is_before);
  });
  return positions;
}

bool EventOrder::may_give_way(std::string_view row) const {
  if (goes_by_sequence_) return !has(writer_, row);
  return has(debezium_op_, row, debezium::kRead) && sequence_.is_in(row);
}

bool EventOrder::is_against_log(const Event& earlier, const Event& later) const {
  return debezium_op_ != nullptr && !may_give_way(earlier.row()) && sequence_.is_in(later.row()) &&
         sequence_.compare(later.row(), earlier.row()) < 0;
}

bool EventOrder::outranks(std::string_view row, const ParsedRow* top) const {
  return !has(writer_, row) && (top == nullptr || sequence_.compare(row, top->row()) > 0);
}

std::vector<Column> EventOrder::ranking_columns() const {
  std::vector<Column> columns = sequence_.stored();
  if (writer_ != nullptr && !std::ranges::contains(columns, writer_->id, &Column::id))
    columns.push_back(*writer_);
  std::ranges::sort(columns, {}, &Column::id);
  return columns;
}

}  // namespace varve::load
