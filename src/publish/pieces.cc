#include "publish/pieces.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "maintain/rewrite.h"
#include "table/amendments.h"

namespace varve::publish {
namespace {

constexpr const char* kPieceTag = "varve.piece";
constexpr int64_t kTiers = 3;
constexpr uint64_t kUsualRows = 122'880;  // This is one row group.
constexpr uint64_t kUsualFiles = 256;     // A table that would have more gets larger ones.
constexpr size_t kMostSmallInARow = 10;

// The positions after the range before, up to and including `found.last`.
struct Range {
  Piece found;
  const delta::DataFile* file = nullptr;  // It is null for the end of a tier.
  uint64_t digest_of_file = 0;
  bool is_stale = false;
};

std::optional<Range> range_of(const delta::DataFile& file) {
  const auto tag = file.tags.find(kPieceTag);
  if (tag == file.tags.end()) return {};
  std::vector<int64_t> numbers;
  for (const std::string_view word : split(tag->second, ' '))
    numbers.push_back(parse_integer(word).value_or(0));
  if (numbers.size() != 4) return {};
  return Range{{{numbers[0], numbers[1], numbers[2]}}, &file, static_cast<uint64_t>(numbers[3])};
}

Position last_of(const Range& range) { return range.found.last; }

// A row's id and times decide all its values.
uint64_t digest_of(const table::StoredRow& row, uint64_t seed) {
  const int64_t identity[] = {row.id, row.system_from, row.system_to, row.valid_to};
  return hash64({reinterpret_cast<const char*>(identity), sizeof identity}, seed);
}

// Each refresh adds a few small files, so once there are many in a row they are written as one.
void mark_stale(std::span<Range> ranges, uint64_t rows_in_file) {
  size_t small = 0;
  for (size_t i = 0; i < ranges.size(); ++i) {
    Range& range = ranges[i];
    range.is_stale = range.file == nullptr || range.found.rows == 0 ||
                     range.found.digest != range.digest_of_file;
    if (range.file != nullptr && range.found.rows < rows_in_file / 2) {
      ++small;
      continue;
    }
    for (size_t back = 1; small >= kMostSmallInARow && back <= small; ++back)
      ranges[i - back].is_stale = true;
    small = 0;
  }
}

struct Row {
  Position position;
  uint64_t digest;
};

// Cuts neighbouring rows into pieces of equal size.
void add_pieces(std::span<const Row> rows, uint64_t rows_in_file, Cutting& cutting) {
  const size_t count = (rows.size() + rows_in_file - 1) / rows_in_file;
  for (const auto& some : rows | std::views::chunk((rows.size() + count - 1) / count)) {
    Piece piece{some.back().position, some.size()};
    for (const Row& row : some) piece.digest += row.digest;
    cutting.pieces.push_back(piece);
    cutting.first.push_back(some.front().position);
  }
}

}  // namespace

void Piece::tag(delta::DataFile& file) const {
  file.tags[kPieceTag] =
      fmt::format("{} {} {} {}", last.tier, last.settled, last.id, static_cast<int64_t>(digest));
}

bool is_piece(const delta::DataFile& file) { return file.tags.contains(kPieceTag); }

Position Source::position_of(const table::StoredRow& row) const {
  if (is_whole) return {0, 0, row.id};
  if (row.system_to != kForever) return {2, row.system_to, row.id};
  return row.valid_to != kForever ? Position{1, row.system_from, row.id} : Position{0, 0, row.id};
}

Status Source::scan(const std::function<Status(const table::StoredRow&)>& take,
                    const table::IdSet* ids) const {
  using enum table::Content;
  table::Scan scan{.files = table.files({Open}), .whole_rows = ids != nullptr};
  if (view != query::View::Rows) scan.files.append_range(table.files({Ended}));
  if (view == query::View::Audit) scan.files.append_range(table.files({Past}));
  if (ids != nullptr)
    scan.keep = [ids](const table::StoredRow& row) { return ids->contains(row.id); };
  scan.take = [&](std::span<const table::StoredRow> rows) -> Status {
    for (const table::StoredRow& row : rows) {
      const bool is_shown =
          view == query::View::Audit ||
          (row.system_to == kForever && (view == query::View::History || row.valid_to == kForever));
      if (is_shown) TRY(take(row));
    }
    return {};
  };
  return table::scan_folded(table, scan);
}

std::optional<size_t> Cutting::piece_at(Position position) const {
  const size_t i = std::ranges::lower_bound(pieces, position, {}, &Piece::last) - pieces.begin();
  return i < pieces.size() && first[i] <= position ? std::optional(i) : std::nullopt;
}

uint64_t Cutting::rows() const {
  uint64_t rows = table::total_rows(kept);
  for (const Piece& piece : pieces) rows += piece.rows;
  return rows;
}

Result<Cutting> cut(const Source& source, std::span<const delta::DataFile> files) {
  std::vector<Range> ranges;
  for (const delta::DataFile& file : files) {
    if (const auto range = range_of(file); range && !source.is_whole) ranges.push_back(*range);
  }
  const bool has_files = !ranges.empty();
  for (int64_t tier = 0; tier < kTiers; ++tier) ranges.push_back({{{tier, kForever, kForever}}});
  std::ranges::sort(ranges, {}, last_of);
  const auto range_at = [&](Position at) {
    return std::ranges::lower_bound(ranges, at, {}, last_of);
  };

  if (has_files) {
    TRY(source.scan([&](const table::StoredRow& row) {
      Piece& found = range_at(source.position_of(row))->found;
      ++found.rows;
      found.digest += digest_of(row, source.seed);
      return Status();
    }));
  }
  const uint64_t stored = table::total_rows(source.table.snapshot().files);
  const uint64_t rows_in_file =
      source.is_whole ? maintain::kMostFileRows
                      : std::clamp(stored / kUsualFiles, kUsualRows, maintain::kMostFileRows);
  mark_stale(ranges, rows_in_file);

  Cutting cutting;
  Buffer<Row> rows;
  TRY(source.scan([&](const table::StoredRow& row) {
    const Position position = source.position_of(row);
    if (!range_at(position)->is_stale) return Status();
    rows.push_back({position, digest_of(row, source.seed)});
    cutting.ids.insert(row.id);
    return Status();
  }));
  std::ranges::sort(rows, {}, &Row::position);

  // A piece spans neither a file that is kept, nor the end of a tier.
  std::span<const Row> rest(rows.data(), rows.size());
  for (const Range& range : ranges) {
    if (range.is_stale && range.file != nullptr) continue;
    if (!range.is_stale) cutting.kept.push_back(*range.file);
    const size_t count =
        std::ranges::upper_bound(rest, last_of(range), {}, &Row::position) - rest.begin();
    if (count > 0) add_pieces(rest.first(count), rows_in_file, cutting);
    rest = rest.subspan(count);
  }
  return cutting;
}

}  // namespace varve::publish
