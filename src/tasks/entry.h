// The stored form of a ledger's entries and snapshots: one JSON object each.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tasks/ledger.h"

namespace varve::tasks {

inline constexpr int kLedgerFormat = 1;

using Writers = std::map<std::string, uint64_t>;

struct Entry {
  Change change;
  Writers writers;
};

std::string encode_entry(const Change& change, const Writers& writers);

// A snapshot is the entry that makes this state out of nothing.
std::string encode_snapshot(const Tasks& tasks, const Notes& notes, const Writers& writers);

// The caller adds the file's name to an error.
Result<Entry> decode_entry(std::string_view text);

Error damaged_ledger(std::string_view cause);

}  // namespace varve::tasks
