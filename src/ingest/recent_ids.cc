#include "ingest/recent_ids.h"

#include <fmt/format.h>

#include <charconv>

namespace varve::ingest {
namespace {

constexpr std::string_view kIds = "ids/";
constexpr size_t kHalfDigits = 16;

uint64_t from_hex(const char* digits) {
  uint64_t value = 0;
  std::from_chars(digits, digits + kHalfDigits, value, 16);
  return value;
}

}  // namespace

void RecentIds::catch_up(const tasks::Ledger& ledger) {
  const tasks::Notes& notes = ledger.notes();
  for (; !batches_.empty() && !notes.contains(batches_.front().note); batches_.pop_front()) {
    for (const Hash128 id : batches_.front().ids) ids_.erase(id);
  }
  auto note = notes.upper_bound(batches_.empty() ? kIds : batches_.back().note);
  for (; note != notes.end() && note->first.starts_with(kIds); ++note) {
    Batch& batch = batches_.emplace_back(note->first);
    const std::string& hex = note->second;
    for (size_t at = 0; at + 2 * kHalfDigits <= hex.size(); at += 2 * kHalfDigits)
      batch.ids.push_back({from_hex(&hex[at]), from_hex(&hex[at + kHalfDigits])});
    ids_.insert_range(batch.ids);
  }
}

void RecentIds::remember(const std::vector<Hash128>& ids, const tasks::Ledger& ledger,
                         tasks::Change& change) const {
  if (ids.empty()) return;
  std::string& hex = change.notes[fmt::format("{}{:020}", kIds, ledger.position() + 1)];
  for (const Hash128 id : ids) hex += id.hex();
  size_t kept = ids_.size() + ids.size();
  for (const Batch& batch : batches_) {
    if (kept - batch.ids.size() < limit_) break;
    kept -= batch.ids.size();
    change.notes[batch.note] = "";
  }
}

}  // namespace varve::ingest
