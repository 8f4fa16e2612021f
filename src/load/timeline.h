// What deliveries do to the versions of one key. This code does no I/O, and values are only hashes.
//
// One rule covers new, late, corrected and withdrawn days: work out the key's versions again over
// the spans of time that the load covers, then compare them with what is believed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/time.h"

namespace varve::load {

struct ParsedRow;

// A period of valid time that a load covers. Outside its spans, what was believed stands.
struct Span {
  Instant from;
  Instant to;
};

struct Version {
  Instant from;
  Instant to;
  uint64_t value;
  int64_t belief = -1;  // The values are held either by this stored belief or by `parsed_row`.
  const ParsedRow* parsed_row = nullptr;
};

// From `at` on, the key has this value; or has none, if there is no parsed row.
struct Transition {
  Instant at;
  uint64_t value;
  const ParsedRow* parsed_row;
};

// Replaces `versions`. A span starts with the value believed just before it, and follows the
// transitions, of which the last at one time wins. All three inputs are in order of time, spans do
// not touch, and each transition lies in a span.
void retime(std::span<const Version> believed, std::span<const Transition> transitions,
            std::span<const Span> spans, std::vector<Version>& versions);

// Tells whether any of the versions starts or ends in a span. If none does, and there are no
// transitions, retime() gives them back as they are.
bool changes_within(std::span<const Version> versions, std::span<const Span> spans);

// Tells whether two timelines of a key give it different rows at this time.
bool differ_at(std::span<const Version> a, std::span<const Version> b, Instant time);

struct Amendment {
  int64_t belief;
  std::optional<Instant> ends;  // If it is empty, the belief is withdrawn.
};

// Tells whether `version` is `belief` as stored, or with an earlier end. If so, it needs no new
// row.
inline bool continues(const Version& version, const Version& belief) {
  return version.from == belief.from && version.value == belief.value && version.to <= belief.to;
}

struct Counts {
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;
};

// A new change counts as what it does to the row before it. A change that was already believed
// counts only if it now comes out differently, and then as what it does to the old belief.
Counts count_changes(std::span<const Version> believed, std::span<const Version> versions,
                     std::span<const Span> spans);

}  // namespace varve::load
