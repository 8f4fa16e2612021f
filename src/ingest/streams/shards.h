// Shards, how far each has been read, and which may be read next. This code does no I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/connector.h"

namespace varve::ingest::streams {

struct Shard {
  std::vector<std::string> parents;
  std::string last_sequence;  // No record has a higher one. It is empty while the shard is open.
  // A Kinesis shard takes the records whose hash keys are from the first to the last.
  std::string first_hash_key;
  std::string last_hash_key;

  [[nodiscard]] bool closed() const { return !last_sequence.empty(); }
};

using Shards = std::map<std::string, Shard, std::less<>>;  // The keys are shard ids.

// A shard's checkpoint. docs/streams.md gives the stored form. A time that is not set is 0.
struct Position {
  std::string stream;    // It tells one stream's shards from another's that have the same ids.
  std::string sequence;  // It is the sequence number of the last record read.
  Instant time = 0;      // It is the latest time of any record so far, here or in a parent.
  // Until there is a sequence, reading starts at this time, or at the oldest record if it is not
  // set.
  Instant since = 0;
  Instant read = 0;      // It is when the last record was read.
  Instant checked = 0;   // All that had arrived by then has been read.
  bool trimmed = false;  // The last record read is no longer in the shard.
  bool orphan = false;   // Its parents expired unread, which is still to be reported.
  bool ended = false;    // The shard is closed, and all of it has been read.
  Instant created = 0;   // It tells the stream from one that was made again under its name.

  // Tells whether a stream that was made at this time is another than the one that was read.
  [[nodiscard]] bool is_older_than(Instant stream_created) const;

  // Tells whether reading can go on from the last record read.
  [[nodiscard]] bool resumes() const { return !sequence.empty() && !trimmed; }

  // Returns nothing for a checkpoint that is not a shard's.
  static std::optional<Position> parse(std::string_view checkpoint);
  [[nodiscard]] std::string text() const;
};

// Tells whether one sequence number is lower than another. They are too long for any integer type.
bool sequence_before(std::string_view a, std::string_view b);

// Adds each shard whose parents have been read to their ends, starting from `start`. Reopens those
// that had caught up: all of them if `reopen_open`, or else those that have closed since.
Plan plan_shards(const Shards& listed, const tasks::Tasks& known, const Position& start,
                 bool reopen_open);

}  // namespace varve::ingest::streams
