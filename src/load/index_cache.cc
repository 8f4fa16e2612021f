#include "load/index_cache.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"

namespace varve::load {

struct IndexCache::Change {
  Hash128 key;
  Hash128 fingerprint;
  uint64_t value;
  int64_t belief;
  Slot slot;
  formats::Evidence evidence;
  uint16_t row;
};

namespace {

constexpr int kLayoutVersion = 2;

std::string key_of(const table::Table& table, KeyRange range, std::string_view suffix) {
  return fmt::format("{}index{}.{}", table.key(table::kCacheFolder),
                     range.is_whole() ? "" : fmt::format("-{}", range.number), suffix);
}

struct Piece {
  uint64_t offset;
  std::span<char> bytes;
};

std::vector<Piece> cut(const std::vector<std::span<char>>& arrays, size_t most) {
  std::vector<Piece> pieces;
  uint64_t offset = 0;
  for (std::span<char> rest : arrays) {
    while (!rest.empty()) {
      pieces.push_back({offset, rest.first(std::min(most, rest.size()))});
      offset += pieces.back().bytes.size();
      rest = rest.subspan(pieces.back().bytes.size());
    }
  }
  return pieces;
}

// Sums over blocks, so that it comes out the same however the pieces were cut.
uint64_t checksum_of(const Piece& piece) {
  uint64_t sum = 0;
  for (const Piece& block : cut({piece.bytes}, Checksum::kBlock)) {
    sum += hash128(std::string_view(block.bytes)).low * (2 * (piece.offset + block.offset) + 1);
  }
  return sum;
}

// Returns the checksum of what was read, or 0 if the file is missing or has another size.
Result<uint64_t> read_base(store::ObjectStore& store, const std::string& key,
                           const std::vector<std::span<char>>& arrays) {
  const auto object = store.open(key);
  if (!object)
    return object.error().kind == ErrorKind::NotFound ? Result<uint64_t>(0) : fail(object.error());
  const std::vector<Piece> pieces = cut(arrays, std::max((*object)->read_size(), size_t{2} << 20));
  if (pieces.empty() ||
      pieces.back().offset + pieces.back().bytes.size() != (*object)->info().size) {
    return 0;
  }
  std::atomic<uint64_t> sum = 0;
  const Status read = parallel_for(pieces.size(), [&](size_t i) -> Status {
    TRY((*object)->read(pieces[i].offset, pieces[i].bytes));
    sum += checksum_of(pieces[i]);
    return {};
  });
  if (!read && read.error().kind != ErrorKind::Conflict) return fail(read.error());
  return sum.load();
}

Result<uint64_t> write_base(store::ObjectStore& store, const std::string& key,
                            const std::vector<std::span<char>>& arrays) {
  const auto object = TRY(store.write(key, store::WriteMode::Cache));
  uint64_t sum = 0;
  for (const Piece& piece : cut(arrays, size_t{2} << 20)) {
    sum += checksum_of(piece);
    TRY(object->write(std::string_view(piece.bytes)));
  }
  TRY(object->finish());
  return sum;
}

template <class Visit>
void for_each_of(const Visit& visit, auto&... columns) {
  (visit(columns), ...);
}

}  // namespace

#define SLOT_ARRAYS(index)                                                                    \
  (index).keys_, (index).fingerprints_, (index).values_, (index).beliefs_, (index).evidence_, \
      (index).rows_

std::vector<std::span<char>> IndexCache::base_arrays(KeyIndex& index) {
  std::vector<std::span<char>> arrays;
  const auto add = [&](auto& array) {
    arrays.emplace_back(reinterpret_cast<char*>(array.data()), array.bytes().size());
  };
  for_each_of(add, SLOT_ARRAYS(index), index.table_);
  return arrays;
}

void IndexCache::drop_empty_slots(KeyIndex& index) {
  const Bits rows = index.rows();
  const auto squeeze = [&](auto& array) {
    size_t kept = 0;
    rows.for_each([&](size_t slot) { array[kept++] = array[slot]; });
    array.resize(kept);
  };
  for_each_of(squeeze, SLOT_ARRAYS(index));
  index.rebuild_table();
}

uint64_t IndexCache::owner_of(const table::Table& table) {
  return hash64(fmt::format("{} {} {} {}", kLayoutVersion, table.snapshot().metadata.id,
                            table.last_load(), table.snapshot().counter(table::kNextId, 0)));
}

IndexCache::IndexCache(const table::Table& table, KeyRange range, uint64_t owner)
    : store_(table.store()),
      base_key_(key_of(table, range, "base")),
      changes_key_(key_of(table, range, "changes")),
      owner_(owner) {}

Result<std::optional<KeyIndex>> IndexCache::read() {
  const std::string file = TRY(store_.get_if_present(changes_key_)).value_or("");
  if (file.size() < sizeof(uint64_t) + sizeof(Header)) return std::nullopt;
  std::string_view rest = std::string_view(file).substr(sizeof(uint64_t));
  const auto header = cell_as<Header>(rest);
  if (cell_as<uint64_t>(file) != hash64(rest) || header.owner != owner_) {
    return std::nullopt;
  }

  KeyIndex index;
  const auto allocate = [&](auto& array) {
    array.reserve(header.slots + header.slots / 16);
    array.resize(header.base_slots);
  };
  for_each_of(allocate, SLOT_ARRAYS(index));
  index.table_.resize(header.table_size);
  if (TRY(read_base(store_, base_key_, base_arrays(index))) != header.base) return std::nullopt;
  index.entries_ = header.entries;
  index.watermark = header.watermark;
  index.conventions = {(header.conventions & 1) != 0, (header.conventions & 2) != 0};
  index.changed_.assign(header.base_slots, 0);
  index.resize(header.slots);

  Buffer<Slot> changed;
  for (rest.remove_prefix(sizeof(Header)); !rest.empty(); rest.remove_prefix(sizeof(Change))) {
    const auto change = cell_as<Change>(rest);
    index.keys_[change.slot] = change.key;
    index.fingerprints_[change.slot] = change.fingerprint;
    index.values_[change.slot] = change.value;
    index.evidence_[change.slot] = change.evidence;
    index.rows_[change.slot] = static_cast<uint8_t>(change.row);
    index.set_belief(change.slot, change.belief);
    changed.push_back(change.slot);
  }
  base_ = header;
  index.enter(changed);
  return index;
}

Status IndexCache::prepare(KeyIndex index) {
  Header& header = base_;
  Buffer<char>& file = changes_;
  file.resize(sizeof(uint64_t) + sizeof(Header));
  const size_t changed = std::ranges::count(index.changed_, 1);
  if (header.base == 0 || changed > index.size() / 10) {
    const size_t empty = std::ranges::count(index.rows_, 0);
    if (empty > index.size() / 8) drop_empty_slots(index);
    header = {.base = TRY(write_base(store_, base_key_, base_arrays(index))),
              .base_slots = index.size(),
              .table_size = index.table_.size(),
              .entries = index.entries_};
  } else {
    for (Slot slot = 0; slot < index.size(); ++slot) {
      if (index.changed_[slot] == 0) continue;
      file.append(
          bytes_of(Change{index.keys_[slot], index.fingerprints_[slot], index.values_[slot],
                          index.beliefs_[slot], slot, index.evidence_[slot], index.rows_[slot]}));
    }
  }
  header.slots = index.size();
  header.watermark = index.watermark;
  header.conventions =
      (index.conventions.decimal_comma ? 1 : 0) | (index.conventions.day_first ? 2 : 0);
  return {};
}

Status IndexCache::publish(uint64_t new_owner) {
  base_.owner = new_owner;
  Buffer<char>& file = changes_;
  std::ranges::copy(bytes_of(base_), &file[sizeof(uint64_t)]);
  std::ranges::copy(bytes_of(hash64(file.bytes().substr(sizeof(uint64_t)))), file.data());
  return store_.put(changes_key_, file.bytes(), store::WriteMode::Cache);
}

#undef SLOT_ARRAYS

}  // namespace varve::load
