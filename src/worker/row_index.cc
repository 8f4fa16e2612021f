#include "worker/row_index.h"

#include <algorithm>
#include <bit>

#include "base/hash.h"
#include "base/text.h"

namespace varve::worker {
namespace {

constexpr uint32_t kEnd = ~uint32_t{0};

size_t places_in(const duck::BatchTable& table) { return table.batches.size() * duck::kBatchRows; }

}  // namespace

RowIndex::RowIndex(const duck::BatchTable& table, size_t column)
    : is_text_(table.fields[column].kind == duck::Kind::Text),
      firsts_(std::bit_ceil(2 * places_in(table)), kEnd),
      nexts_(places_in(table)) {
  for (size_t batch = 0; batch < table.batches.size(); ++batch) {
    for (size_t row = 0; row < table.batches[batch].size(); ++row) {
      const duck::Value value = table.batches[batch].at(row, column);
      if (value.is_null()) continue;
      const uint64_t hash = is_text_ ? hash64(value.bytes()) : hash64(bytes_of(value.integer()));
      const auto place = static_cast<uint32_t>(batch * duck::kBatchRows + row);
      nexts_[place] = std::exchange(firsts_[hash & (firsts_.size() - 1)], place);
    }
  }
}

size_t RowIndex::bytes_for(const duck::BatchTable& table) {
  return 5 * sizeof(uint32_t) * places_in(table);
}

std::optional<std::vector<uint32_t>> RowIndex::find(std::span<const std::string> values) const {
  std::vector<uint32_t> found;
  for (const std::string& value : values) {
    const uint64_t hash =
        is_text_ ? hash64(value) : hash64(bytes_of(parse_integer(value).value_or(0)));
    for (uint32_t at = firsts_[hash & (firsts_.size() - 1)]; at != kEnd; at = nexts_[at]) {
      if (found.size() > nexts_.size() / 128) return std::nullopt;
      found.push_back(at);
    }
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace varve::worker
