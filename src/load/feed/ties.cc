#include "load/feed/ties.h"

#include <algorithm>

#include "load/key_set.h"

namespace varve::load {
namespace {

// Returns the events of the reading, and those of their keys in the delivery's other parts.
Result<Buffer<Event>> with_stored_parts(const ModeContext& context, const Delivery& delivery,
                                        std::span<const Event> fresh, RowArena& arena) {
  Buffer<Event> events;
  events.append(fresh);
  FileSet kept;
  for (const Part& part : delivery.parts) {
    if (part.loaded) kept.insert(part.file);
  }
  if (kept.empty()) return events;
  KeyBag keys;
  keys.insert_range(keys_of(fresh));
  TRY(Past(context, arena)
          .add_events(
              events, earliest(fresh), [&](Hash128 key) { return keys.contains(key); },
              [&](std::string_view file) { return kept.contains(file); }));
  return events;
}

bool do_the_same(const Event& a, const Event& b) {
  return a.deletes == b.deletes &&
         (a.deletes || a.parsed_row->value_hash == b.parsed_row->value_hash);
}

}  // namespace

Status check_ties(const ModeContext& context, const Delivery& delivery, ParsedDelivery& reading,
                  std::span<const Event> fresh) {
  const config::TableSemantics& semantics = reading.schema.semantics;
  if (semantics.in_file_order) return {};
  const EventOrder fresh_order(reading.schema, context.reader.file_names());
  if (std::ranges::all_of(fresh,
                          [&](const Event& event) { return fresh_order.is_streamed(event); }))
    return {};
  RowArena arena;
  const Buffer<Event> events = TRY(with_stored_parts(context, delivery, fresh, arena));
  const Buffer<Hash128> keys = keys_of(events);
  const KeySet distinct(keys);
  if (!distinct.has_repeats()) return {};
  Buffer<uint32_t> firsts(keys.size());
  parallel_ranges(keys.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) firsts[i] = distinct.find(keys[i]);
  });
  const EventOrder order(reading.schema, context.reader.file_names());
  const Buffer<uint32_t> sorted = order.sorted(events, firsts, keys.size());

  const bool is_ordered = !semantics.ordering_columns().empty();
  const bool may_repeat = is_ordered || context.settings.takes_equal_repeats;
  std::vector<std::pair<const Event*, const Event*>> ties;
  for (size_t i = 1; i < sorted.size(); ++i) {
    const Event &earlier = events[sorted[i - 1]], &later = events[sorted[i]];
    if (earlier.key != later.key || later.truncates() || order.compare(earlier, later) != 0)
      continue;
    if (order.is_streamed(earlier) || order.is_streamed(later)) continue;
    if (!may_repeat || !do_the_same(earlier, later)) ties.emplace_back(&earlier, &later);
  }
  std::ranges::sort(ties, [&](const auto& a, const auto& b) {
    return order.is_first_in_files(*a.second, *b.second);
  });
  std::vector<DeliveryReader::Clash> clashes;
  for (const auto& [a, b] : ties) clashes.emplace_back(a->parsed_row, b->parsed_row);
  Error kind = is_ordered ? data_error("tied-changes", ", with other values at the same time",
                                       "name a column that orders them in `sequence`, or "
                                       "deliver a new version")
                          : repeated_key(std::ranges::all_of(ties, [](const auto& tie) {
                              return do_the_same(*tie.first, *tie.second);
                            }));
  kind.hint += R"(; if the later record wins, end `sequence` with "_record")";
  context.reader.refuse(delivery, reading, clashes, kind);
  return {};
}

}  // namespace varve::load
