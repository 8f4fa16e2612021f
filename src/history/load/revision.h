// A keyed table's beliefs, as one load revises them.
//
// It holds only what the load can affect: the open beliefs, as a KeyIndex, and in full those that
// start or end late enough. For an ordinary next day there are none of the latter, and no data file
// is read.
#pragma once

#include <vector>

#include "history/load/current.h"
#include "history/load/index.h"
#include "history/load/index_cache.h"
#include "history/load/output.h"
#include "history/load/timeline.h"

namespace varve::history {

class Revision {
 public:
  // For a load that speaks of nothing before `from`. The index starts at the end of valid time.
  static Result<Revision> open(const Table& table, CurrentRows& current, IndexCache& cache,
                               Instant from);

  [[nodiscard]] KeyIndex& index() { return index_; }

  // Moves the index to what was believed just before `time`, which lies after every span so far.
  void rewind(Instant time);

  // Spans come in order, and each replaces the last if it starts with it.
  void speak_for(Span span);

  // Makes room for so many more transitions.
  void expect(size_t count) { steps_.reserve(steps_.size() + count); }

  // From `at` on the key has the draft's values, or no row. A key's transitions come in order.
  // The caller keeps the index's values in step, if it needs them.
  void record(Slot slot, Instant at, const Draft* draft);

  // The spans speak for this key even if it has no transition in them.
  void reconsider(Slot slot);

  // Which keys the spans speak for.
  enum class Keys { All, Recorded };

  // Writes the difference between the new timelines and the old, and brings the index back to the
  // end of valid time.
  Status write(Output& output, Keys keys);

  struct Belief {
    Slot slot;
    Version version;
  };
  struct Step {
    Slot slot;
    Instant at;  // kForever: none, but the key is to be worked out again.
    const Draft* draft;
  };

 private:
  Status read_beliefs(const Table& table, CurrentRows& current, Instant from, bool with_open);

  KeyIndex index_;
  Buffer<Belief> believed_;
  Buffer<KeyIndex::Known> today_;  // Of the open beliefs among those.
  Buffer<Step> steps_;
  std::vector<Span> spans_;
};

}  // namespace varve::history
