// In `snapshot` mode a delivery is the whole table, so it is compared with the one before.
#include <algorithm>

#include "load/gate/row_counts.h"
#include "load/mode.h"
#include "load/revision.h"
#include "load/silences.h"

namespace varve::load {
namespace {

using Parts = DeliveryReader::Parts;

class SnapshotMode final : public Mode {
 public:
  SnapshotMode(const ModeContext& context, IndexCache cache, Revision revision, Silences silences)
      : context_(context),
        cache_(std::move(cache)),
        revision_(std::move(revision)),
        silences_(std::move(silences)) {
    if (!context.rebuild) return;
    revision_.rewind(kBeginning);
    revision_.add_span(span_ = {kBeginning, kForever});
  }

  Result<ParsedDelivery> take(const Delivery& delivery,
                              const table::SchemaVersion& schema) override {
    TRY(move_to(delivery.time, schema));
    Comparison compared;
    ParsedDelivery reading = TRY(context_.reader.read(
        delivery, schema, Parts::Changed, &revision_.index(),
        [&](ParsedDelivery& whole) { return compare(delivery, whole, compared = {}); }));
    const RowCounts row_counts{compared.rows_before, compared.rows + reading.erased,
                               compared.gone.size()};
    if (context_.range_task != nullptr) {
      context_.range_task->result.counts_by_delivery[delivery.time] = row_counts;
    } else {
      TRY(check_row_counts(context_.settings, delivery, row_counts));
    }
    if (!compared.silent.empty() && delivery.time <= context_.horizon && !context_.rebuild)
      return fail(needs_the_dropped(context_, delivery, "its bad records' keys would go on with"));
    if (context_.gate != nullptr)
      TRY(context_.gate->judge(delivery, reading.schema, changes_of(reading, compared)));
    extend_span(delivery.time);
    apply(delivery.time, reading, compared);
    for (const Hash128 key : compared.silent)
      reading.entries.push_back(
          {.kind = table::LedgerEntry::Silent, .valid_time = delivery.time, .key = key});
    return reading;
  }

  Status withdraw(const Delivery& delivery, const table::SchemaVersion& schema) override {
    TRY(move_to(delivery.time, schema));
    extend_span(delivery.time);
    return {};
  }

  [[nodiscard]] size_t bytes() const override { return arena_.bytes(); }

  Status write(LoadOutput& output, const table::SchemaVersion&, LoadReport& report) override {
    close_span();
    report.restated = TRY(revision_.write(output, Revision::Keys::All, taken_again_));
    arena_ = {};
    return {};
  }

  Result<IndexCache*> prepare_cache() override {
    TRY(cache_.prepare(std::move(revision_.index())));
    return &cache_;
  }

 private:
  struct Comparison {
    Buffer<Slot> slots;  // It holds the slot of each parsed row.
    Buffer<Slot> gone;
    std::vector<Hash128> silent;  // Only bad records have these keys.
    size_t rows_before = 0;
    size_t rows = 0;
  };

  // Has the index, and the gate, show the table as it is just before a delivery.
  Status move_to(Instant time, const table::SchemaVersion& schema) {
    if (time <= span_.to) return {};
    close_span();
    const std::vector<Hash128> carried = revision_.rewind(time);
    if (context_.gate == nullptr) return {};
    table::Scan scan{.files = context_.table.files({table::Content::Open})};
    if (time <= revision_.index().watermark)
      scan.files.append_range(context_.table.files({table::Content::Ended}));
    scan.keep = [time](const table::StoredRow& row) {
      return row.valid_from < time && time <= row.valid_to;
    };
    return context_.gate->restart(schema, context_.current, std::move(scan), carried);
  }

  // The keys that the next delivery is silent on follow this load beyond its span.
  void close_span() {
    if (std::exchange(is_closed_, true)) return;
    std::vector<Hash128> keys(std::from_range, silences_.keys_at(span_.to));
    std::erase_if(keys, [&](Hash128 key) {
      return context_.range_task != nullptr && !context_.range_task->request.range.contains(key);
    });
    const Buffer<Slot> slots = revision_.index().slots_of(keys);
    for (size_t i = 0; i < keys.size(); ++i)
      revision_.lengthen_span(slots[i], silences_.end_of(keys[i], span_.to));
  }

  // Refuses a repeated key. The message names both records, so it needs any that the index passed
  // over.
  Result<ReadOutcome> compare(const Delivery& delivery, ParsedDelivery& reading,
                              Comparison& result) {
    KeyIndex& index = revision_.index();
    Bits unseen = reading.unseen ? *std::move(reading.unseen) : index.rows(), seen = index.rows();
    result.rows_before = seen.count();
    seen.erase_all(unseen);
    if (seen.count() != reading.hits && !context_.settings.takes_equal_repeats)
      return ReadOutcome::NeedsEveryRecord;

    result.slots = index.slots_of(reading.parsed_rows, unseen);
    const Buffer<Slot> bad_slots = index.slots_of(reading.bad_keys);
    seen.grow(index.size());
    unseen.grow(index.size());
    std::vector<size_t> repeats;
    for (size_t i = 0; i < result.slots.size(); ++i) {
      if (!seen.insert(result.slots[i])) repeats.push_back(i);
    }
    if (!repeats.empty() && drop_repeats(delivery, reading, repeats, result) != ReadOutcome::Stands)
      return ReadOutcome::NeedsEveryRecord;
    for (const Slot slot : bad_slots) {
      if (seen.insert(slot)) result.silent.push_back(index.key(slot));
    }
    result.rows = seen.count();
    unseen.erase_all(seen);
    unseen.for_each([&](size_t slot) { result.gone.push_back(static_cast<Slot>(slot)); });
    return ReadOutcome::Stands;
  }

  // Takes the parsed rows at these positions out, and refuses those that may not be there.
  ReadOutcome drop_repeats(const Delivery& delivery, ParsedDelivery& reading,
                           std::span<const size_t> repeats, Comparison& result) {
    const KeyIndex& index = revision_.index();
    Buffer<const ParsedRow*> firsts;
    firsts.assign(index.size(), nullptr);
    std::vector<DeliveryReader::Clash> clashes;
    size_t kept = 0;
    for (size_t i = 0; i < result.slots.size(); ++i) {
      const Slot slot = result.slots[i];
      const ParsedRow* row = reading.parsed_rows[i];
      if (repeats.empty() || repeats.front() != i) {
        result.slots[kept] = slot;
        reading.parsed_rows[kept++] = firsts[slot] = row;
        continue;
      }
      repeats = repeats.subspan(1);
      const uint64_t value = firsts[slot] != nullptr ? firsts[slot]->value_hash : index.value(slot);
      if (context_.settings.takes_equal_repeats && value == row->value_hash) continue;
      if (firsts[slot] == nullptr) return ReadOutcome::NeedsEveryRecord;
      if (clashes.size() < kMostFaults) clashes.emplace_back(firsts[slot], row);
    }
    result.slots.truncate(kept);
    reading.parsed_rows.truncate(kept);
    const bool are_equal = std::ranges::all_of(
        clashes, [](const auto& two) { return two.first->value_hash == two.second->value_hash; });
    context_.reader.refuse(delivery, reading, clashes, repeated_key(are_equal));
    return ReadOutcome::Stands;
  }

  std::vector<RowChange> changes_of(const ParsedDelivery& reading, const Comparison& compared) {
    const KeyIndex& index = revision_.index();
    std::vector<RowChange> changes;
    for (size_t i = 0; i < compared.slots.size(); ++i) {
      const ParsedRow& row = *reading.parsed_rows[i];
      if (!index.has_row(compared.slots[i]) || index.value(compared.slots[i]) != row.value_hash)
        changes.push_back({row.key, row.row()});
    }
    for (const Slot slot : compared.gone) changes.push_back({index.key(slot)});
    return changes;
  }

  // A delivery covers the time up to the next one that the history holds.
  void extend_span(Instant time) {
    if (std::ranges::binary_search(context_.plan.loaded, time)) taken_again_.push_back(time);
    if (context_.rebuild) return;
    const auto next = std::ranges::upper_bound(context_.plan.loaded, time);
    if (time > span_.to) span_.from = time;
    span_.to = next == context_.plan.loaded.end() ? kForever : *next;
    revision_.add_span(span_);
    is_closed_ = false;
  }

  void apply(Instant time, ParsedDelivery& reading, const Comparison& compared) {
    KeyIndex& index = revision_.index();
    Buffer<uint64_t> former;
    const Bits news = index.learn(compared.slots, reading.parsed_rows, former);
    // Records can all be spelled anew and say nothing new; then their parsed rows need not be kept.
    const bool keep_all = news.count() > former.size() / 2 && reading.arena.bytes() > (512 << 10);
    revision_.expect(news.count() + compared.gone.size());
    news.for_each([&](size_t i) {
      const ParsedRow* parsed_row = reading.parsed_rows[i];
      revision_.record(compared.slots[i], former[i], time,
                       keep_all ? parsed_row : arena_.add(*parsed_row, parsed_row->row()));
    });
    for (const Slot slot : compared.gone) {
      revision_.record(slot, index.value(slot), time, nullptr);
      index.clear_row(slot);
    }
    index.conventions = reading.conventions;
    if (keep_all) arena_.adopt(std::move(reading.arena));
  }

  ModeContext context_;
  IndexCache cache_;
  Revision revision_;
  Silences silences_;
  RowArena arena_;
  std::vector<Instant> taken_again_;
  bool is_closed_ = true;
  Span span_{kBeginning, kBeginning};  // The index shows the state at the end of this span.
};

}  // namespace

Result<std::unique_ptr<Mode>> snapshot_mode(const ModeContext& context,
                                            std::span<const table::LedgerEntry> ledger) {
  const Instant from = context.rebuild ? kBeginning : context.plan.pending.front().time;
  IndexCache cache = context.index_cache();
  Revision revision = TRY(Revision::open(context.table, context.current, cache, from));
  return std::make_unique<SnapshotMode>(context, std::move(cache), std::move(revision),
                                        Silences(ledger, context.plan.loaded));
}

}  // namespace varve::load
