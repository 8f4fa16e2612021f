#include "load/revision.h"

#include <algorithm>

namespace varve::load {

Result<Revision> Revision::open(const table::Table& table, CurrentRows& current, IndexCache& cache,
                                Instant from) {
  Revision revision;
  std::optional<KeyIndex> cached;
  // The cache is not used for a rebuild, after which the same bytes may mean another row.
  if (from != kBeginning && table.snapshot().version >= 0) cached = TRY(cache.read());
  const bool is_cold = !cached;
  if (cached) revision.index_ = *std::move(cached);
  if (is_cold || from <= revision.index_.watermark) {
    TRY(revision.read_beliefs(table, current, from, is_cold));
  }
  return revision;
}

Status Revision::read_beliefs(const table::Table& table, CurrentRows& current, Instant from,
                              bool with_open) {
  const auto last_change = [](Instant starts, Instant ends) {
    return ends == kForever ? starts : ends;
  };
  Buffer<Hash128> keys;
  table::Scan scan{.files = table.files({table::Content::Open, table::Content::Ended})};
  // Without a cache, the latest change of all is not known either.
  std::atomic<Instant> watermark = index_.watermark;
  scan.keep = [&](const table::StoredRow& row) {
    const Instant changed = last_change(row.valid_from, row.valid_to);
    for (Instant seen = watermark;
         changed > seen && !watermark.compare_exchange_weak(seen, changed);) {
    }
    return changed >= from || (with_open && row.valid_to == kForever);
  };
  scan.take = [&](std::span<const table::StoredRow> rows) {
    for (const table::StoredRow& row : rows) {
      keys.push_back(row.key);
      believed_.push_back({.version = {row.valid_from, row.valid_to, row.value_hash, row.id}});
    }
    return Status();
  };
  TRY(current.scan(std::move(scan)));
  index_.watermark = watermark;

  const Buffer<Slot> slots = index_.slots_of(keys);
  for (size_t i = 0; i < slots.size() && !with_open; ++i) {
    if (believed_[i].version.to == kForever) today_.push_back(index_.known(slots[i]));
  }
  size_t kept = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    const Version version = believed_[i].version;
    const bool is_recent = last_change(version.from, version.to) >= from;
    if (version.to == kForever) index_.set_value(slots[i], version.value);
    index_.set_belief(slots[i], is_recent ? kNoBelief : version.belief);
    if (is_recent) believed_[kept++] = {slots[i], version};
  }
  believed_.resize(kept);
  return {};
}

std::vector<Hash128> Revision::rewind(Instant time) {
  std::vector<Hash128> carried;
  std::vector<std::pair<Slot, std::optional<uint64_t>>> values;
  for (const auto& [slot, ends] : longer_spans_) {
    const auto end = ends.find(spans_.size() - 1);
    if (end == ends.end() || end->second < time) continue;
    carried.push_back(index_.key(slot));
    values.emplace_back(slot,
                        index_.has_row(slot) ? std::optional(index_.value(slot)) : std::nullopt);
  }
  for (const Step& step : steps_) index_.clear_row(step.slot);
  for (const Belief& belief : believed_) index_.clear_row(belief.slot);
  for (const auto& [slot, version] : believed_) {
    if (version.from < time && time <= version.to) index_.set_value(slot, version.value);
  }
  for (const auto& [slot, value] : values)
    value ? index_.set_value(slot, *value) : index_.clear_row(slot);
  return carried;
}

void Revision::lengthen_span(Slot slot, Instant to) {
  longer_spans_[slot][spans_.size() - 1] = to;
  if (to != kForever) index_.watermark = std::max(index_.watermark, to);
}

void Revision::add_span(Span span) {
  if (!spans_.empty() && spans_.back().from == span.from) spans_.pop_back();
  spans_.push_back(span);
  if (span.to != kForever) index_.watermark = std::max(index_.watermark, span.to);
}

void Revision::reconsider(Slot slot) { record(slot, index_.value(slot), kForever, nullptr); }

}  // namespace varve::load
