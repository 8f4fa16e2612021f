#include "maintain/invariants.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "maintain/rewrite.h"
#include "table/amendments.h"

namespace varve::maintain {
namespace {

struct Belief {
  Hash128 key;
  Instant system_from;
  Instant system_to;
  Instant valid_from;
  Instant valid_to;
  int64_t id;
};

// Goes through system time with the valid periods that are believed at each moment. The beliefs
// are one key's, in order of system_from. Returns two that were believed at once and overlap.
std::optional<std::pair<Belief, Belief>> find_overlap(std::span<const Belief> beliefs) {
  std::map<Instant, const Belief*> by_start;
  std::multimap<Instant, Instant> endings;  // It maps system_to to valid_from.
  for (const Belief& belief : beliefs) {
    for (; !endings.empty() && endings.begin()->first <= belief.system_from;
         endings.erase(endings.begin())) {
      by_start.erase(endings.begin()->second);
    }
    const auto after = by_start.lower_bound(belief.valid_to);
    if (after != by_start.begin() && std::prev(after)->second->valid_to > belief.valid_from) {
      return {{*std::prev(after)->second, belief}};
    }
    by_start[belief.valid_from] = &belief;
    endings.emplace(belief.system_to, belief.valid_from);
  }
  return {};
}

class Checker {
 public:
  explicit Checker(const table::Table& table)
      : table_(table), next_id_(table.snapshot().counter(table::kNextId, 0)) {}

  Result<std::vector<Error>> run() {
    for (const delta::DataFile& file :
         table_.files({table::Content::Open, table::Content::Ended, table::Content::Past,
                       table::Content::Events})) {
      TRY(check_file(file));
    }
    for (const delta::DataFile& file : table_.files({table::Content::Amendments}))
      TRY(check_file(file));

    constexpr uint64_t kRowsAtOnce = uint64_t{4} << 20;
    const uint64_t shares = 1 + table::total_rows(table_.snapshot().files) / kRowsAtOnce;
    for (uint64_t share = 0; share < shares; ++share) TRY(check_overlaps(share, shares));

    std::vector<Error> errors;
    for (auto& [code, error] : found_) errors.push_back(std::move(error));
    return errors;
  }

 private:
  void report(const std::string& code, std::string message, const std::string& path) {
    found_.try_emplace(code, data_error(code, std::move(message),
                                        "run `varve rebuild`, and report this: the files are as "
                                        "they were written")
                                 .at(table_.store().url(table_.key(path))));
  }

  Status check_file(const delta::DataFile& file) {
    const table::Content content = table::content_of(file);
    uint64_t count = 0;
    const auto take = [&](std::span<const table::StoredRow> rows) {
      for (const table::StoredRow& row : rows) {
        if (const char* fault = fault_of(row, content)) {
          report("bad-row", fmt::format("the row with id {} {}", row.id, fault), file.path);
        }
      }
      count += rows.size();
      return Status();
    };
    TRY(table::scan_rows(table_, {.files = {file}, .take = take}));
    if (count != file.rows) {
      report("bad-row-count",
             fmt::format("the file has {} rows, and the log says {}", count, file.rows), file.path);
    }
    return {};
  }

  const char* fault_of(const table::StoredRow& row, table::Content content) {
    if (row.id < 0 || row.id >= next_id_) return "has an id that was never given out";
    if (row.system_from > table_.last_load()) return "is from after the last load";
    if (content == table::Content::Amendments)
      return current_.contains(row.id) ? nullptr : "amends nothing";
    if (row.system_from >= row.system_to) return "has an empty system period";
    if (row.valid_from >= row.valid_to) return "has an empty valid period";
    if (content != table::Content::Events && content != tier_of(row)) return "is in the wrong tier";
    if (row.system_to == kForever && !current_.insert(row.id)) return "is there twice";
    return nullptr;
  }

  // Takes the keys whose hash falls in one share, to bound the memory.
  Status check_overlaps(uint64_t share, uint64_t shares) {
    Buffer<Belief> beliefs;
    const auto take = [&](std::span<const table::StoredRow> rows) {
      for (const table::StoredRow& row : rows) {
        beliefs.push_back(
            {row.key, row.system_from, row.system_to, row.valid_from, row.valid_to, row.id});
      }
      return Status();
    };
    TRY(table::scan_folded(
        table_,
        {.files = table_.files({table::Content::Open, table::Content::Ended, table::Content::Past}),
         .keep = [&](const table::StoredRow& row) { return row.key.low % shares == share; },
         .take = take}));
    std::ranges::sort(beliefs, {}, [](const Belief& b) { return std::pair(b.key, b.system_from); });
    for (const Belief *first = beliefs.begin(), *last = first; first != beliefs.end();
         first = last) {
      while (last != beliefs.end() && last->key == first->key) ++last;
      const auto pair = last - first > 1 ? find_overlap({first, last}) : std::nullopt;
      if (!pair) continue;
      report("overlapping-periods",
             fmt::format("the versions with ids {} and {} are of one key, and both valid on {} as "
                         "believed at {}",
                         pair->first.id, pair->second.id,
                         format_moment(std::max(pair->first.valid_from, pair->second.valid_from)),
                         format_instant(pair->second.system_from)),
             "");
    }
    return {};
  }

  const table::Table& table_;
  int64_t next_id_;
  table::IdSet current_;  // These are the rows that an amendment can apply to.
  std::map<std::string, Error> found_;
};

}  // namespace

Result<std::vector<Error>> broken_invariants(const table::Table& table) {
  return Checker(table).run();
}

}  // namespace varve::maintain
