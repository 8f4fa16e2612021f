#include "maintain/compact.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "maintain/rewrite.h"

namespace varve::maintain {
namespace {

using Files = std::vector<delta::DataFile>;

constexpr size_t kFanIn = 4;      // This many files of one level make one of the next.
constexpr size_t kMostSmall = 6;  // Small files cost little to merge, but so does keeping a few.
constexpr uint64_t kSmallRows = 1'024;
constexpr uint64_t kOpenRowsPerAmendment = 5;

bool is_full(const delta::DataFile& file) {
  return file.rows >= kMostFileRows / 2 || file.size >= uint64_t{128} << 20;
}

bool is_tier(table::Content content) { return content < table::Content::Amendments; }

int level_of(const delta::DataFile& file) {
  int level = 0;
  for (uint64_t rows = file.rows; rows >= kSmallRows; rows /= kFanIn) ++level;
  return level;
}

// Folding rewrites the open rows, so it waits until several loads' changes have paid for that.
bool fold_is_due(const Files& amendments, const Files& open) {
  return amendments.size() >= kFanIn &&
         table::total_rows(amendments) * kOpenRowsPerAmendment >= table::total_rows(open);
}

// Beliefs and events that are to be merged go through the fold, which merges too.
Files foldable(std::span<const Files> merges) {
  Files files;
  for (const Files& merge : merges) {
    const table::Content content = table::content_of(merge.front());
    if (content != table::Content::Amendments && content != table::Content::Ledger)
      files.append_range(merge);
  }
  return files;
}

// A full compaction also writes again each file that has another codec than the table asks for.
CompactionPlan plan_for(const table::Table& table, Effort effort) {
  CompactionPlan plan = plan_compaction(table.snapshot().files, effort);
  if (effort != Effort::Full) return plan;
  std::set<std::string> merged;
  for (const delta::DataFile& file : plan.merges | std::views::join) merged.insert(file.path);
  using enum table::Content;
  for (const delta::DataFile& file : table.files({Open, Ended, Past, Events})) {
    if (file.tags.contains(table::kCodecTag) != table.uses_snappy() && !merged.contains(file.path))
      plan.merges.push_back({file});
  }
  return plan;
}

}  // namespace

CompactionPlan plan_compaction(std::span<const delta::DataFile> files, Effort effort) {
  const bool full = effort == Effort::Full;
  std::map<table::Content, Files> by_content;
  std::map<std::pair<table::Content, int>, Files> by_level;
  for (const delta::DataFile& file : files) {
    const table::Content content = table::content_of(file);
    by_content[content].push_back(file);
    if (!is_full(file)) by_level[{content, full ? 0 : level_of(file)}].push_back(file);
  }

  const Files& amendments = by_content[table::Content::Amendments];
  CompactionPlan plan;
  plan.fold =
      full ? !amendments.empty() : fold_is_due(amendments, by_content[table::Content::Open]);
  const auto overflows = [](const auto& level) {
    return level.second.size() >= (level.first.second == 0 ? kMostSmall : kFanIn);
  };
  if (!full && !plan.fold && std::ranges::none_of(by_level, overflows)) return plan;

  // Once there is to be a commit, all small files go along, so that the next is not soon due.
  for (const auto& level : by_level) {
    const bool small = level.first.second == 0 && level.second.size() > 1;
    // A fold adds a file to each tier, which a full compaction must not leave beside a small one.
    if (small || overflows(level) || (full && plan.fold && is_tier(level.first.first)))
      plan.merges.push_back(level.second);
  }
  return plan;
}

Result<size_t> compact(table::Table& table, Effort effort) {
  size_t replaced = 0;
  const auto attempt = [&]() -> Status {
    const CompactionPlan plan = plan_for(table, effort);
    if (plan.empty()) return {};
    Rewrite rewrite(table, "compact");
    if (plan.fold) TRY(rewrite.fold(foldable(plan.merges)));
    TRY(rewrite.merge(plan.merges));
    TRY(rewrite.commit());
    replaced = rewrite.change().removed.size();
    return {};
  };
  TRY(table::retry_on_conflict(table, attempt));
  return replaced;
}

Result<size_t> files_to_compact(const table::Table& table) {
  Files files = table.files({table::Content::Amendments});
  TRY(add_amended_files(table, files));
  for (const Files& merge : plan_for(table, Effort::Full).merges) files.append_range(merge);
  std::set<std::string_view> paths;
  for (const delta::DataFile& file : files) paths.insert(file.path);
  return paths.size();
}

}  // namespace varve::maintain
