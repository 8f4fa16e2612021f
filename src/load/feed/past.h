// What a `changes` table's history holds that bears on new events.
#pragma once

#include <functional>

#include "load/feed/event.h"
#include "load/key_map.h"
#include "load/partwise_mode.h"

namespace varve::load {

using KeyTest = std::function<bool(Hash128)>;  // It is called from several threads.
using FileTest = std::function<bool(std::string_view)>;
using RowsByKey = KeyMap<const ParsedRow*>;

// To a rebuild the past is empty. What is read goes into the arena.
class Past {
 public:
  Past(const ModeContext& context, RowArena& arena) : context_(context), arena_(arena) {}

  // Adds the stored events from `from` on that have a wanted key and are of a file that counts.
  Status add_events(Buffer<Event>& events, Instant from, const KeyTest& wanted,
                    const FileTest& counts);

  // Calls `visit` with the key and time of each stored event of these files.
  Status for_each_event(const FileSet& files, const std::function<void(Hash128, Instant)>& visit);

  // Returns the rows that the wanted keys are believed to have just before `from`.
  Result<RowsByKey> rows_before(Instant from, const KeyTest& wanted);

  // Returns, of each wanted key's events before `from`, the one with the highest sequence.
  Result<RowsByKey> tops_before(Instant from, const KeyTest& wanted, const EventOrder& order);

 private:
  Status scan(table::Scan scan);

  const ModeContext& context_;
  RowArena& arena_;
};

}  // namespace varve::load
