// A keyed table's beliefs, as one load revises them.
//
// It holds only what the load can affect: the open beliefs, as a KeyIndex, and in full those that
// start or end late enough. For an ordinary next day there are none of the latter, and no data file
// is read.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "load/current.h"
#include "load/index.h"
#include "load/index_cache.h"
#include "load/output.h"
#include "load/timeline.h"

namespace varve::load {

class Revision {
 public:
  // Prepares for a load that changes nothing before `from`. The index starts at the end of valid
  // time.
  static Result<Revision> open(const table::Table& table, CurrentRows& current, IndexCache& cache,
                               Instant from);

  [[nodiscard]] KeyIndex& index() { return index_; }

  // Moves the index to what was believed just before `time`, which lies after every span so far.
  // It returns the keys whose own spans reach that far, which stay as this load has left them.
  std::vector<Hash128> rewind(Instant time);

  // Spans must be added in order. One that starts where the last one starts replaces it.
  void add_span(Span span);

  // For one key, has the last span go on until `to`, or until the next span if that is sooner. The
  // last span must not be replaced after this.
  void lengthen_span(Slot slot, Instant to);

  // Makes room for this many more transitions.
  void expect(size_t count) { steps_.reserve(steps_.size() + count); }

  // From `at` on the key has the parsed row's values, or no row. A key's transitions come in order.
  // `former` is the value that the index had for it. The caller keeps the index's values in step,
  // if it needs them.
  void record(Slot slot, uint64_t former, Instant at, const ParsedRow* parsed_row) {
    if (const int64_t belief = index_.belief(slot); belief != kNoBelief) {
      // The belief started before any time that this load covers, and exactly when makes no
      // difference.
      believed_.push_back({slot, {kBeginning, kForever, former, belief}});
      index_.set_belief(slot, kNoBelief);
    }
    steps_.push_back({slot, at, parsed_row});
    if (at != kForever) index_.watermark = std::max(index_.watermark, at);
  }

  // Has this key's versions worked out again over the spans, even if it has no transition in them.
  void reconsider(Slot slot);

  // This says whether the spans apply to every key, or only to those that were recorded.
  enum class Keys { All, Recorded };

  // Writes the difference between the new timelines and the old, and brings the index back to the
  // end of valid time. It returns those of the `watched` times at which some key's row has changed.
  Result<std::set<Instant>> write(LoadOutput& output, Keys keys,
                                  std::span<const Instant> watched = {});

  // For each key that has any, these are the new ends of spans, by the spans' positions.
  using LongerSpans = std::map<Slot, std::map<size_t, Instant>>;

  struct Belief {
    Slot slot;
    Version version;
  };
  struct Step {
    Slot slot;
    // kForever means that there is no transition, but the key is to be worked out again.
    Instant at;
    const ParsedRow* parsed_row;
  };

 private:
  Status read_beliefs(const table::Table& table, CurrentRows& current, Instant from,
                      bool with_open);

  KeyIndex index_;
  Buffer<Belief> believed_;
  // It saves what the index knew of the open beliefs in `believed_`.
  Buffer<KeyIndex::Known> today_;
  Buffer<Step> steps_;
  std::vector<Span> spans_;
  LongerSpans longer_spans_;
};

}  // namespace varve::load
