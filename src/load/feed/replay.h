// Works out what each key's events, in order, make of its row.
#pragma once

#include <functional>
#include <vector>

#include "load/feed/past.h"

namespace varve::load {

struct Replay {
  Buffer<Event> events;        // These are not stored yet.
  Buffer<Hash128> other_keys;  // These are played too, though they may have no such event.
  bool all_keys = false;       // Every key is played, because a truncate has come or gone.
  Instant from = kForever;     // What is believed before this time stands.
  FileTest counts;             // It picks the stored files whose events take part.
};

// From this time on the key in the slot has this row, or none.
using TransitionSink = std::function<void(Slot, Instant, const ParsedRow*)>;

// Gives each key's transitions in order, and returns the warnings. Keys get their slots in `index`,
// and with `all_keys` it must have those that have a row already. New rows go into the arena.
Result<std::vector<Error>> replay(const ModeContext& context, const table::SchemaVersion& schema,
                                  Replay request, KeyIndex& index, RowArena& arena,
                                  const TransitionSink& sink);

// Returns the row that each key which is played ends up with.
Result<std::vector<RowChange>> last_rows(const ModeContext& context,
                                         const table::SchemaVersion& schema, Replay request,
                                         RowArena& arena);

}  // namespace varve::load
