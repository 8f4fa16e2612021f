#include "onboard/renames.h"

#include <algorithm>

namespace varve::onboard {
namespace {

Hashes distinct_values(Hashes cells) {
  std::erase(cells, 0);
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  return cells;
}

// Returns the share of the larger set's values that the other has too.
double overlap(const Hashes& a, const Hashes& b) {
  const auto common =
      std::ranges::count_if(a, [&b](uint64_t hash) { return std::ranges::binary_search(b, hash); });
  return common < 2
             ? 0
             : static_cast<double>(common) / static_cast<double>(std::max(a.size(), b.size()));
}

SampledColumn& column_of(Sample& sample, const std::string& folded) {
  return *std::ranges::find(sample.columns, folded, &SampledColumn::folded);
}

bool ever_together(const Sample& sample, const std::string& a, const std::string& b) {
  return std::ranges::any_of(sample.headers, [&](const auto& header) {
    return std::ranges::contains(header, a) && std::ranges::contains(header, b);
  });
}

// Merges two columns under the name that was used last.
void merge(Sample& sample, std::string old_name, std::string new_name) {
  const auto has_either = [&](const HashedRows& hashed) {
    return hashed.columns.contains(old_name) || hashed.columns.contains(new_name);
  };
  if (std::ranges::find_last_if(sample.files, has_either).front().columns.contains(old_name))
    std::swap(old_name, new_name);
  const SampledColumn old = column_of(sample, old_name);
  SampledColumn& kept = column_of(sample, new_name);
  kept.profile.merge(old.profile);
  kept.aliases.append_range(old.aliases);
  kept.aliases.push_back(old.name);
  if (SampledColumn& place = column_of(sample, old_name); &place < &kept) std::swap(kept, place);
  std::erase_if(sample.columns,
                [&](const SampledColumn& column) { return column.folded == old_name; });

  for (HashedRows& hashed : sample.files) {
    if (auto cells = hashed.columns.extract(old_name))
      hashed.columns[new_name] = std::move(cells.mapped());
  }
  for (auto& header : sample.headers) {
    std::ranges::replace(header, old_name, new_name);
    std::ranges::sort(header);
  }
  std::ranges::sort(sample.headers);
  sample.headers.erase(std::ranges::unique(sample.headers).begin(), sample.headers.end());
}

// Returns the values of each column that `hashed` has and `other` lacks. Numbers that repeat are
// left out, since any two columns of small counts have much the same values.
std::map<std::string, Hashes> only_in(Sample& sample, const HashedRows& hashed,
                                      const HashedRows& other) {
  constexpr size_t kMostCompared = 32;
  std::map<std::string, Hashes> found;
  for (const auto& [name, cells] : hashed.columns) {
    if (other.columns.contains(name) || found.size() == kMostCompared) continue;
    Hashes values = distinct_values(cells);
    const bool is_text = column_of(sample, name).profile.type({}).kind == Type::Text;
    if (is_text || values.size() == hashed.rows) found[name] = std::move(values);
  }
  return found;
}

// Returns the column's values in each of the last few files that have it, so that one odd day does
// not mislead.
std::vector<Hashes> recent_values(std::span<const HashedRows> files, const std::string& name) {
  constexpr size_t kFiles = 5;
  std::vector<Hashes> values;
  for (const HashedRows& file : files.last(std::min(kFiles, files.size()))) {
    if (file.columns.contains(name)) values.push_back(distinct_values(file.columns.at(name)));
  }
  return values;
}

}  // namespace

void merge_renamed_columns(Sample& sample) {
  for (size_t i = 1; i < sample.files.size(); ++i) {
    const auto gone = only_in(sample, sample.files[i - 1], sample.files[i]);
    auto come = only_in(sample, sample.files[i], sample.files[i - 1]);
    for (const auto& [old_name, last_values] : gone) {
      const auto old_values = recent_values(std::span(sample.files).first(i), old_name);
      const auto likeness = [&](const auto& column) {
        if (ever_together(sample, old_name, column.first)) return 0.0;
        double sum = 0;
        for (const Hashes& values : old_values) sum += overlap(values, column.second);
        return sum / static_cast<double>(old_values.size());
      };
      const auto best = std::ranges::max_element(come, {}, likeness);
      if (best == come.end() || likeness(*best) < 0.5) continue;
      merge(sample, old_name, best->first);
      come.erase(best);
    }
  }
}

}  // namespace varve::onboard
