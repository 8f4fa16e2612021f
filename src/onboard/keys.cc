#include "onboard/keys.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "base/hash.h"
#include "base/row.h"

namespace varve::onboard {
namespace {

using Names = std::vector<std::string>;

// This many rows are enough to rule out most keys, and to judge the rest.
constexpr size_t kQuickRows = 2000;
constexpr size_t kMostPairs = 16;     // A key is judged by at most this many pairs of deliveries.
constexpr size_t kMostKeys = 64;      // At most this many keys are judged.
constexpr double kColumnCost = 0.15;  // One more column must gain this much.

// Returns the key's hash in each of the first `rows` rows, with 0 where the key is wholly NULL.
Hashes key_hashes(const HashedRows& hashed, const Names& key, size_t rows) {
  Hashes hashes(std::min(rows, hashed.rows));
  for (const std::string& name : key) {
    const Hashes& cells = hashed.columns.at(name);
    for (size_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = (hashes[row] == 0 ? 0 : hash64(bytes_of(hashes[row]))) ^ cells[row];
    }
  }
  return hashes;
}

// A last row with no key, below others, is a total or a remark.
bool has_footer(const HashedRows& hashed, const Names& key) {
  const auto null_at_end = [&](const std::string& name) {
    return hashed.columns.at(name).back() == 0;
  };
  return hashed.rows > 2 && std::ranges::all_of(key, null_at_end);
}

bool is_unique(const HashedRows& hashed, const Names& key, size_t rows) {
  const Hashes hashes =
      key_hashes(hashed, key, std::min(rows, hashed.rows - (has_footer(hashed, key) ? 1 : 0)));
  Hashes slots(std::bit_ceil(2 * hashes.size()));
  for (const uint64_t hash : hashes) {
    size_t slot = hash >> 8;
    while (slots[slot &= slots.size() - 1] != 0 && slots[slot] != hash) ++slot;
    // A NULL key fails here too, as 0 equals an empty slot.
    if (std::exchange(slots[slot], hash) == hash) return false;
  }
  return true;
}

bool is_unique(std::span<const HashedRows> all_hashed, const Names& key, size_t rows) {
  return std::ranges::all_of(
      all_hashed, [&](const HashedRows& hashed) { return is_unique(hashed, key, rows); });
}

// Samples rows across `earlier`, and pairs each with the row of `later` that has its key.
std::vector<std::pair<size_t, size_t>> match_rows(const HashedRows& earlier,
                                                  const HashedRows& later, const Names& key,
                                                  size_t step) {
  const Hashes before = key_hashes(earlier, key, earlier.rows),
               after = key_hashes(later, key, later.rows);
  std::unordered_map<uint64_t, size_t> wanted;
  for (size_t row = 0; row < before.size(); row += step) wanted.emplace(before[row], row);
  std::vector<std::pair<size_t, size_t>> matches;
  for (size_t row = 0; row < after.size(); ++row) {
    if (const auto found = wanted.extract(after[row])) matches.emplace_back(found.mapped(), row);
  }
  return matches;
}

void compare(const HashedRows& earlier, const HashedRows& later, const Names& key,
             Continuity& continuity) {
  const size_t step = earlier.rows / kQuickRows + 1;
  const size_t rows = (earlier.rows + step - 1) / step;
  const auto matches = match_rows(earlier, later, key, step);
  size_t same_cells = 0;
  for (const auto& [name, before] : earlier.columns) {
    const auto after = later.columns.find(name);
    if (after == later.columns.end()) continue;
    const size_t same = std::ranges::count_if(
        matches, [&](auto match) { return before[match.first] == after->second[match.second]; });
    continuity.changed[name] += matches.size() - same;
    same_cells += same;
  }
  constexpr size_t kRowsThatMayLeave = 10;
  const size_t left = rows - matches.size();
  if (later.complete && (matches.empty() || (left > kRowsThatMayLeave && 2 * left > rows)))
    ++continuity.emptied_pairs;
  continuity.earlier_rows += rows;
  continuity.kept_rows += matches.size();
  continuity.likeness +=
      static_cast<double>(same_cells) / static_cast<double>(rows * earlier.columns.size());
  ++continuity.pairs;
}

Continuity continuity_of(std::span<const HashedRows> all_hashed, const Names& key) {
  Continuity continuity;
  for (size_t i = all_hashed.size(); i-- > 1 && continuity.pairs < kMostPairs;) {
    if (all_hashed[i].follows) compare(all_hashed[i - 1], all_hashed[i], key, continuity);
  }
  continuity.likeness /= static_cast<double>(std::max<size_t>(continuity.pairs, 1));
  return continuity;
}

class Search {
 public:
  struct Found {
    Key key;
    double score;
  };

  Search(std::span<const HashedRows> all_hashed, std::span<const KeyColumn> candidates)
      : all_hashed_(all_hashed), candidates_(candidates) {}

  // Adds each key of `size` columns that holds no smaller one.
  void add_keys(size_t size) {
    constexpr size_t kColumnsTried[] = {~size_t{0}, 40, 16, 12};
    Names key;
    extend(key, 0, candidates_.first(std::min(candidates_.size(), kColumnsTried[size - 1])), size);
  }

  // Tells whether a key of `size` columns could still do better than all so far.
  [[nodiscard]] bool worth_trying(size_t size) const {
    if (found_.empty()) return true;
    const Found& best = *std::ranges::max_element(found_, {}, &Found::score);
    const Continuity& continuity = best.key.continuity;
    const auto added = static_cast<double>(size - best.key.columns.size());
    return continuity.pairs == 0 ? best.score < 0 : continuity.likeness + kColumnCost * added < 1;
  }

  [[nodiscard]] std::optional<Key> best() const {
    if (found_.empty()) return {};
    return std::ranges::max_element(found_, {}, &Found::score)->key;
  }

 private:
  void extend(Names& key, double appeal, std::span<const KeyColumn> rest, size_t size) {
    const auto within = [&key](const Found& found) {
      return std::ranges::all_of(
          found.key.columns, [&](const auto& name) { return std::ranges::contains(key, name); });
    };
    if (found_.size() == kMostKeys || std::ranges::any_of(found_, within)) return;
    if (key.size() == size) return consider(key, appeal);
    for (size_t i = 0; i < rest.size(); ++i) {
      key.push_back(rest[i].folded);
      extend(key, appeal + rest[i].appeal, rest.subspan(i + 1), size);
      key.pop_back();
    }
  }

  void consider(const Names& key, double appeal) {
    if (!is_unique(all_hashed_, key, kQuickRows) || !is_unique(all_hashed_, key, ~size_t{0}))
      return;
    const bool footer = std::ranges::any_of(
        all_hashed_, [&](const HashedRows& hashed) { return has_footer(hashed, key); });
    Continuity continuity = continuity_of(all_hashed_, key);
    const auto size = static_cast<double>(key.size());
    const double score =
        continuity.likeness + appeal / size - kColumnCost * (size - (footer ? 0.5 : 1));
    found_.push_back({{key, std::move(continuity), appeal / size, footer}, score});
  }

  std::span<const HashedRows> all_hashed_;
  std::span<const KeyColumn> candidates_;
  std::vector<Found> found_;
};

}  // namespace

std::optional<Key> find_key(std::span<const HashedRows> all_hashed,
                            std::span<const KeyColumn> candidates) {
  constexpr size_t kMostColumns = 4;
  if (all_hashed.empty()) return {};
  Search search(all_hashed, candidates);
  for (size_t size = 1; size <= kMostColumns && search.worth_trying(size); ++size)
    search.add_keys(size);
  return search.best();
}

std::vector<HashedRows> join_parts(std::vector<HashedRows> files) {
  std::vector<HashedRows> days;
  for (HashedRows& file : files) {
    if (days.empty() || days.back().day != file.day) {
      days.push_back(std::move(file));
      continue;
    }
    HashedRows& day = days.back();
    for (const auto& [name, cells] : file.columns) {
      Hashes& joined = day.columns[name];
      joined.resize(day.rows);
      joined.insert(joined.end(), cells.begin(), cells.end());
    }
    day.rows += file.rows;
    day.complete &= file.complete;
    for (auto& [name, cells] : day.columns) cells.resize(day.rows);
  }
  return days;
}

}  // namespace varve::onboard
