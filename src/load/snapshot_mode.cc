// In `snapshot` mode a delivery is the whole table, so it is compared with the one before.
#include <algorithm>

#include "load/guard.h"
#include "load/mode.h"
#include "load/revision.h"

namespace varve::load {
namespace {

using Parts = DeliveryReader::Parts;

class SnapshotMode final : public Mode {
 public:
  SnapshotMode(const ModeContext& context, IndexCache cache, Revision revision)
      : context_(context), cache_(std::move(cache)), revision_(std::move(revision)) {
    if (!context.rebuild) return;
    revision_.rewind(kBeginning);
    revision_.add_span(span_ = {kBeginning, kForever});
  }

  Result<ParsedDelivery> take(const Delivery& delivery,
                              const table::SchemaVersion& schema) override {
    if (delivery.time > span_.to) revision_.rewind(delivery.time);
    Comparison compared;
    ParsedDelivery reading = TRY(context_.reader.read(
        delivery, schema, Parts::Changed, &revision_.index(),
        [&](ParsedDelivery& whole) { return compare(delivery, whole, compared = {}); }));
    const RowCounts row_counts{compared.rows_before,
                               reading.hits + reading.parsed_rows.size() + reading.erased,
                               compared.gone.size()};
    if (context_.range_task != nullptr) {
      context_.range_task->result.counts_by_delivery[delivery.time] = row_counts;
    } else {
      TRY(guard(context_.settings, delivery, row_counts));
    }
    extend_span(delivery.time);
    apply(delivery.time, reading, compared);
    return reading;
  }

  Status withdraw(const Delivery& delivery) override {
    if (delivery.time > span_.to) revision_.rewind(delivery.time);
    extend_span(delivery.time);
    return {};
  }

  [[nodiscard]] size_t bytes() const override { return arena_.bytes(); }

  Status write(LoadOutput& output, const table::SchemaVersion&) override {
    TRY(revision_.write(output, Revision::Keys::All));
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
    size_t rows_before = 0;
  };

  // Refuses a repeated key. The message names both records, so it needs any that the index passed
  // over.
  Result<ReadOutcome> compare(const Delivery& delivery, ParsedDelivery& reading,
                              Comparison& result) {
    KeyIndex& index = revision_.index();
    Bits unseen = reading.unseen ? *std::move(reading.unseen) : index.rows(), seen = index.rows();
    result.rows_before = seen.count();
    seen.erase_all(unseen);
    if (seen.count() != reading.hits) return ReadOutcome::NeedsEveryRecord;

    result.slots = index.slots_of(reading.parsed_rows, unseen);
    seen.grow(index.size());
    unseen.grow(index.size());
    for (size_t i = 0; i < result.slots.size(); ++i) {
      if (seen.insert(result.slots[i])) continue;
      const size_t first = std::ranges::find(result.slots, result.slots[i]) - result.slots.begin();
      if (first == i) return ReadOutcome::NeedsEveryRecord;
      return fail(context_.reader.clash(delivery, reading.schema, *reading.parsed_rows[first],
                                        *reading.parsed_rows[i], repeated_key()));
    }
    unseen.erase_all(seen);
    unseen.for_each([&](size_t slot) { result.gone.push_back(static_cast<Slot>(slot)); });
    return ReadOutcome::Stands;
  }

  // A delivery covers the time up to the next one that the history holds.
  void extend_span(Instant time) {
    if (context_.rebuild) return;
    const auto next = std::ranges::upper_bound(context_.plan.loaded, time);
    if (time > span_.to) span_.from = time;
    span_.to = next == context_.plan.loaded.end() ? kForever : *next;
    revision_.add_span(span_);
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
  RowArena arena_;
  Span span_{kBeginning, kBeginning};  // The index shows the state at the end of this span.
};

}  // namespace

Result<std::unique_ptr<Mode>> snapshot_mode(const ModeContext& context) {
  const Instant from = context.rebuild ? kBeginning : context.plan.pending.front().time;
  IndexCache cache = context.index_cache();
  Revision revision = TRY(Revision::open(context.table, context.current, cache, from));
  return std::make_unique<SnapshotMode>(context, std::move(cache), std::move(revision));
}

}  // namespace varve::load
