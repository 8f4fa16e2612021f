// Revision::write: each key's new timeline against its old one.
#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/parallel.h"
#include "history/load/revision.h"

namespace varve::history {
namespace {

using Belief = Revision::Belief;
using Step = Revision::Step;

// A new belief with the values of a stored one: its period grew, moved or was split.
struct Copy {
  Slot slot;
  Version version;
};

// Stable. Counting is quicker than comparing once a fair share of the slots have items.
template <class Item>
void sort_by_slot(Buffer<Item>& items, size_t slots) {
  if (std::ranges::is_sorted(items, {}, &Item::slot)) return;
  if (items.size() < slots / 32) return void(std::ranges::stable_sort(items, {}, &Item::slot));
  Buffer<uint32_t> starts;
  starts.assign(slots, 0);
  for (const Item& item : items) ++starts[item.slot];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  Buffer<Item> sorted(items.size());
  for (const Item& item : items) sorted[starts[item.slot]++] = item;
  items = std::move(sorted);
}

template <class Item>
std::span<const Item> between(const Buffer<Item>& items, Slot from, Slot to) {
  return {std::ranges::lower_bound(items, from, {}, &Item::slot),
          std::ranges::lower_bound(items, to, {}, &Item::slot)};
}

// Writes new beliefs, the open apart from the ended, and tells the index of the open.
class BeliefWriter {
 public:
  BeliefWriter(Output& output, KeyIndex& index)
      : index_(index), open_(output, Content::Open), ended_(output, Content::Ended) {}

  void add(Slot slot, const StoredRow& row) {
    if (row.valid_to == kForever) {
      index_.set_belief(slot, open_.add(row));
    } else {
      ended_.add(row);
    }
  }

  Status for_both(Status (Output::Writer::*action)()) {
    TRY((open_.*action)());
    return (ended_.*action)();
  }

 private:
  KeyIndex& index_;
  Output::Writer open_, ended_;
};

// Works through the keys of one range of slots.
class Reviser {
 public:
  Reviser(Output& output, KeyIndex& index, std::span<const Span> spans)
      : output_(output), index_(index), spans_(spans), writer_(output, index) {}

  Status run(std::span<const Belief> beliefs, std::span<const Step> steps, Revision::Keys keys) {
    constexpr size_t kAhead = 8;
    while (!beliefs.empty() || !steps.empty()) {
      const Slot slot = std::min(beliefs.empty() ? ~Slot{0} : beliefs[0].slot,
                                 steps.empty() ? ~Slot{0} : steps[0].slot);
      const bool is_recorded = !steps.empty() && steps[0].slot == slot;
      believed_.clear();
      transitions_.clear();
      for (; !beliefs.empty() && beliefs[0].slot == slot; beliefs = beliefs.subspan(1)) {
        believed_.push_back(beliefs[0].version);
      }
      for (; !steps.empty() && steps[0].slot == slot; steps = steps.subspan(1)) {
        if (steps.size() > kAhead) __builtin_prefetch(steps[kAhead].draft);
        const Draft* draft = steps[0].draft;
        if (steps[0].at == kForever) continue;
        transitions_.push_back({steps[0].at, draft != nullptr ? draft->value_hash : 0, draft});
      }
      if (believed_.size() > 1) std::ranges::sort(believed_, {}, &Version::from);
      revise(slot, is_recorded || keys == Revision::Keys::All ? spans_ : std::span<const Span>());
      TRY(writer_.for_both(&Output::Writer::flush_if_full));
    }
    output_.amend(amendments_);
    output_.count(counts_);
    return writer_.for_both(&Output::Writer::finish);
  }

  std::vector<Copy> copies;

 private:
  void revise(Slot slot, std::span<const Span> spans) {
    retime(believed_, transitions_, spans, versions_);
    counts_ += count_changes(believed_, versions_, spans);
    if (!versions_.empty() && versions_.back().to == kForever) {
      index_.set_value(slot, versions_.back().value);
    } else {
      index_.clear_row(slot);
    }

    auto old = believed_.begin();
    for (const Version& version : versions_) {
      for (; old != believed_.end() && old->from < version.from; ++old) withdraw(*old);
      if (old != believed_.end() && continues(version, *old)) {
        if (version.to != old->to) amendments_.push_back({old->belief, version.to});
        if (version.to == kForever) index_.set_belief(slot, old->belief);
        ++old;
      } else if (version.to <= output_.horizon()) {
        continue;
      } else if (version.draft != nullptr) {
        writer_.add(slot, output_.row_of(*version.draft, version.from, version.to));
      } else {
        copies.push_back({slot, version});
      }
    }
    for (; old != believed_.end(); ++old) withdraw(*old);
  }

  void withdraw(const Version& belief) { amendments_.push_back({belief.belief}); }

  Output& output_;
  KeyIndex& index_;
  std::span<const Span> spans_;
  BeliefWriter writer_;
  std::vector<Version> believed_, versions_;
  std::vector<Transition> transitions_;
  std::vector<Amendment> amendments_;
  Counts counts_;
};

Status write_copies(std::vector<Copy> copies, Output& output, CurrentRows& current,
                    KeyIndex& index) {
  if (copies.empty()) return {};
  const auto source = [](const Copy& copy) { return copy.version.belief; };
  std::ranges::sort(copies, {}, source);
  BeliefWriter writer(output, index);
  size_t written = 0;
  Scan scan{.files = output.table().files({Content::Open, Content::Ended}), .whole_rows = true};
  scan.keep = [&](const StoredRow& row) {
    return std::ranges::binary_search(copies, row.id, {}, source);
  };
  scan.take = [&](std::span<const StoredRow> rows) {
    for (StoredRow row : rows) {
      for (const Copy& copy : std::ranges::equal_range(copies, row.id, {}, source)) {
        row.valid_from = copy.version.from;
        row.valid_to = copy.version.to;
        writer.add(copy.slot, row);
        ++written;
      }
    }
    return writer.for_both(&Output::Writer::flush);
  };
  TRY(current.scan(std::move(scan)));
  if (written == copies.size()) return writer.for_both(&Output::Writer::finish);
  return fail(storage_error("damaged-history",
                            "a belief that the index names is not in the history",
                            "run `varve verify`"));
}

}  // namespace

Status Revision::write(Output& output, CurrentRows& current, Keys keys) {
  sort_by_slot(believed_, index_.size());
  sort_by_slot(steps_, index_.size());

  const size_t count = writer_count(steps_.size());
  const auto start = [&](size_t i) {
    return i == 0 ? 0 : i == count ? ~Slot{0} : steps_[steps_.size() * i / count].slot;
  };
  std::mutex mutex;
  std::vector<Copy> copies;
  TRY(parallel_for(count, [&](size_t i) -> Status {
    Reviser reviser(output, index_, spans_);
    TRY(reviser.run(between(believed_, start(i), start(i + 1)),
                    between(steps_, start(i), start(i + 1)), keys));
    const std::lock_guard lock(mutex);
    copies.append_range(reviser.copies);
    return {};
  }));
  return write_copies(std::move(copies), output, current, index_);
}

}  // namespace varve::history
