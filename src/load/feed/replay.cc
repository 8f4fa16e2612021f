#include "load/feed/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "load/faults.h"
#include "load/feed/merger.h"

namespace varve::load {
namespace {

const ParsedRow* row_of(const RowsByKey& rows, Hash128 key) {
  const ParsedRow* const* found = rows.find(key);
  return found == nullptr ? nullptr : *found;
}

// A clock that steps back by up to this is noticed even if the change before came in an earlier
// run.
constexpr Duration kLongestClockStep = 60 * kMinute;

// It has, for each file, one record that a warning is about.
struct Witnesses {
  std::map<uint32_t, uint64_t> first_records;

  void add(const Event& event) {
    const ParsedRow& row = *event.parsed_row;
    uint64_t& first = first_records.try_emplace(row.file, row.record).first->second;
    first = std::min(first, row.record);
  }
};

class Player {
 public:
  Player(const ModeContext& context, const table::SchemaVersion& schema, RowArena& arena,
         const TransitionSink& sink)
      : context_(context),
        schema_(schema),
        order_(schema, context.reader.file_names()),
        merger_(schema),
        looks_back_(schema.semantics.looks_back()),
        arena_(arena),
        sink_(sink) {}

  // Takes the truncates out of the request's events, and reads what the others need of the past.
  Status prepare(Replay& request) {
    Buffer<Event>& events = request.events;
    if (schema_.semantics.is_debezium) take_lead_up(events, request.from);
    if (schema_.semantics.may_truncate()) {
      const auto rest = std::ranges::partition(events, std::not_fn(&Event::truncates));
      truncates_.assign_range(rest);
      events.truncate(events.size() - rest.size());
      std::ranges::sort(truncates_, std::ref(order_));
    }
    if (!looks_back_) return {};
    KeyBag partial, yielding;
    for (const Event& event : events) {
      if (!event.deletes && merger_.needs_base(event.row())) partial.insert(event.key);
      if (order_.may_give_way(event.row())) yielding.insert(event.key);
    }
    Past past(context_, arena_);
    if (!partial.empty())
      bases_ =
          TRY(past.rows_before(request.from, [&](Hash128 key) { return partial.contains(key); }));
    const bool all_yield = !truncates_.empty() && schema_.semantics.goes_by_sequence();
    if (yielding.empty() && !all_yield) return {};
    yielding.insert(kTruncateKey);
    tops_ = TRY(past.tops_before(
        request.from, [&](Hash128 key) { return all_yield || yielding.contains(key); }, order_));
    // What is left of the truncates rises in sequence, so a key can search it.
    const ParsedRow* top = row_of(tops_, kTruncateKey);
    std::erase_if(truncates_, [&](const Event& event) {
      if (order_.gives_way(event.row(), top)) return true;
      if (order_.outranks(event.row(), top)) top = event.parsed_row;
      return false;
    });
    return {};
  }

  [[nodiscard]] bool has_truncates() const { return !truncates_.empty(); }

  // `positions` are those of the key's events, in order.
  void play(Slot slot, Hash128 key, std::span<const Event> events,
            std::span<const uint32_t> positions) {
    State state{slot, row_of(bases_, key), row_of(tops_, key), truncates_};
    if (const ParsedRow* floor = row_of(tops_, kTruncateKey); floor != nullptr)
      raise(state, *floor);
    const Event* const* lead_up = lead_up_.find(key);
    const Event* last = lead_up != nullptr ? *lead_up : nullptr;
    for (const uint32_t i : positions) {
      const Event& event = events[i];
      if (!state.truncates.empty()) truncate_before(&event, state);
      if (looks_back_) {
        if (order_.gives_way(event.row(), state.top)) continue;
        raise(state, *event.parsed_row);
      }
      if (last != nullptr && !(event.is_stored && last->is_stored)) {
        if (event.deletes && !last->deletes && last->time == event.time) traceless_.add(event);
        if (order_.is_against_log(*last, event)) against_log_.add(event);
      }
      state.row = event.deletes ? nullptr
                  : looks_back_ ? merge(event, state.row)
                                : event.parsed_row;
      state.may_have_row = !event.deletes;
      sink_(slot, event.time, state.row);
      last = &event;
    }
    if (!state.truncates.empty()) truncate_before(nullptr, state);
  }

  [[nodiscard]] std::vector<Error> warnings() const {
    std::vector<Error> all;
    const auto warn = [&](const Witnesses& witnesses, const char* code, const char* what,
                          const char* hint) {
      for (const auto& [file, record] : witnesses.first_records) {
        all.push_back(data_error(code, fmt::format("record {}: {}", record, what), hint)
                          .at(context_.reader.file_names()[file]));
      }
    };
    warn(traceless_, "traceless-delete",
         "a delete has the same time as the row that it ends, so that row was never valid",
         "if deletes carry the time of the row's last update, have the source give their own");
    warn(
        baseless_, "no-earlier-value",
        "a value is marked as unchanged, but its key has no row before, so it is NULL",
        "deliver the earlier changes, or a snapshot; the value is filled in once they come, unless "
        "the row's key was changed");
    warn(against_log_, "out-of-order",
         "a change is later by its time than one that follows it in the database's log, and the "
         "times decide",
         "if the log was not started anew, mend the time in the file's next version");
    return first_of_each(std::move(all));
  }

 private:
  // Where one key has got to.
  struct State {
    Slot slot;
    const ParsedRow* row;              // It is null if there is none, or if no event needs it.
    const ParsedRow* top;              // It has the highest sequence so far.
    std::span<const Event> truncates;  // These are yet to come.
    bool may_have_row = true;
  };

  // The stored events from just before the replay are not played. Each key's last is only compared.
  void take_lead_up(Buffer<Event>& events, Instant from) {
    const auto rest = std::ranges::partition(
        events, [from](const Event& event) { return !event.is_stored || event.time >= from; });
    earlier_.append(rest);
    for (const Event& event : earlier_) {
      const Event*& last = lead_up_[event.key];
      if (last == nullptr || order_(*last, event)) last = &event;
    }
    events.truncate(events.size() - rest.size());
  }

  void raise(State& state, const ParsedRow& row) const {
    if (order_.outranks(row.row(), state.top)) state.top = &row;
  }

  const ParsedRow* merge(const Event& event, const ParsedRow* base) {
    if (base == nullptr && !event.is_stored && merger_.has_placeholder(event.row()))
      baseless_.add(event);
    return merger_.merge(*event.parsed_row, base, arena_);
  }

  // Of the truncates that come before the event, or of all, only the first to take effect matters.
  void truncate_before(const Event* event, State& state) {
    const auto is_due = [&](const Event& one) { return event == nullptr || order_(one, *event); };
    const auto due = state.truncates.first(std::ranges::partition_point(state.truncates, is_due) -
                                           state.truncates.begin());
    state.truncates = state.truncates.subspan(due.size());
    const auto first = std::ranges::partition_point(
        due, [&](const Event& one) { return order_.gives_way(one.row(), state.top); });
    if (first == due.end()) return;
    if (std::exchange(state.may_have_row, false)) sink_(state.slot, first->time, nullptr);
    state.row = nullptr;
    raise(state, *due.back().parsed_row);
  }

  const ModeContext& context_;
  const table::SchemaVersion& schema_;
  EventOrder order_;
  Merger merger_;
  bool looks_back_;
  RowArena& arena_;
  const TransitionSink& sink_;
  std::vector<Event> truncates_;
  RowsByKey bases_, tops_;
  Buffer<Event> earlier_;
  KeyMap<const Event*> lead_up_;  // It points into `earlier_`.
  Witnesses traceless_, baseless_, against_log_;
};

Status add_stored_events(const ModeContext& context, Replay& request, RowArena& arena) {
  // Most loads come after every stored event, and then the keys are never asked for.
  KeyBag keys;
  std::once_flag gathered;
  const auto gather = [&] {
    keys.insert_range(request.other_keys);
    for (const Event& event : request.events) keys.insert(event.key);
  };
  const auto is_wanted = [&](Hash128 key) {
    if (request.all_keys || key == kTruncateKey) return true;
    std::call_once(gathered, gather);
    return keys.contains(key);
  };
  const Duration lead = context.settings.semantics.is_debezium ? kLongestClockStep : 0;
  const Instant from = std::max(request.from, kBeginning + lead) - lead;
  return Past(context, arena).add_events(request.events, from, is_wanted, request.counts);
}

}  // namespace

Result<std::vector<Error>> replay(const ModeContext& context, const table::SchemaVersion& schema,
                                  Replay request, KeyIndex& index, RowArena& arena,
                                  const TransitionSink& sink) {
  TRY(add_stored_events(context, request, arena));
  Player player(context, schema, arena, sink);
  TRY(player.prepare(request));

  const std::span<const Event> events = request.events;
  const Buffer<Slot> others = index.slots_of(request.other_keys);
  const Buffer<Slot> slots = index.slots_of(keys_of(events));
  const Buffer<uint32_t> sorted =
      EventOrder(schema, context.reader.file_names()).sorted(events, slots, index.size());
  Bits played;
  played.grow(index.size());
  for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    const Slot slot = slots[sorted[begin]];
    while (end < sorted.size() && slots[sorted[end]] == slot) ++end;
    player.play(slot, index.key(slot), events, std::span(sorted).subspan(begin, end - begin));
    played.insert(slot);
  }
  const auto play_without_events = [&](Slot slot) {
    if (player.has_truncates() && played.insert(slot)) player.play(slot, index.key(slot), {}, {});
  };
  std::ranges::for_each(others, play_without_events);
  for (Slot slot = 0; request.all_keys && slot < index.size(); ++slot) play_without_events(slot);
  return player.warnings();
}

Result<std::vector<RowChange>> last_rows(const ModeContext& context,
                                         const table::SchemaVersion& schema, Replay request,
                                         RowArena& arena) {
  const bool all_keys = request.all_keys;
  const Instant from = request.from;
  Past past(context, arena);
  RowsByKey bases;
  if (all_keys) bases = TRY(past.rows_before(from, [](Hash128) { return true; }));
  for (const auto& [key, row] : bases) request.other_keys.push_back(key);

  KeyIndex index;
  std::vector<std::optional<const ParsedRow*>> last;
  TRY(replay(context, schema, std::move(request), index, arena,
             [&](Slot slot, Instant, const ParsedRow* row) {
               last.resize(index.size());
               last[slot] = row;
             }));
  last.resize(index.size());
  KeyBag unchanged;
  for (Slot slot = 0; slot < index.size() && !all_keys; ++slot) {
    if (!last[slot]) unchanged.insert(index.key(slot));
  }
  if (!unchanged.empty())
    bases = TRY(past.rows_before(from, [&](Hash128 key) { return unchanged.contains(key); }));

  std::vector<RowChange> changes;
  for (Slot slot = 0; slot < index.size(); ++slot) {
    const ParsedRow* row = last[slot].value_or(row_of(bases, index.key(slot)));
    changes.push_back({index.key(slot), row != nullptr ? std::optional(row->row()) : std::nullopt});
  }
  return changes;
}

}  // namespace varve::load
