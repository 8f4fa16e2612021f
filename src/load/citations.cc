#include "load/citations.h"

#include <algorithm>
#include <unordered_set>

namespace varve::load {

Status Citations::find_stale(const table::Table& table, CurrentRows& current,
                             const std::set<Instant>& withdrawn) {
  if (withdrawn.empty() || schema_.semantics.mode == config::Mode::Append) return {};
  std::unordered_set<std::string_view> files;
  for (const auto& [file, time] : plan_.delivery_of) {
    if (withdrawn.contains(time)) files.insert(file);
  }
  TRY(current.scan({.files = table.files({table::Content::Open, table::Content::Ended}),
                    .keep_needs = table::Scan::NarrowAndFile,
                    .keep = [&](const table::StoredRow& row) { return files.contains(row.file); },
                    .take =
                        [&](std::span<const table::StoredRow> rows) {
                          for (const table::StoredRow& row : rows)
                            stale_.push_back({row.id, row.key, row.valid_from});
                          return Status();
                        }}));
  std::ranges::sort(stale_, {}, &Stale::belief);
  return {};
}

bool Citations::is_stale(int64_t belief) const {
  return std::ranges::binary_search(stale_, belief, {}, &Stale::belief);
}

Result<Citations::Places> Citations::read_places(const Delivery& delivery) {
  Places places;
  const Result<ParsedDelivery> reading =
      reader_.read(delivery, schema_, DeliveryReader::Parts::All, nullptr);
  if (!reading && reading.error().kind != ErrorKind::Data) return fail(reading.error());
  if (!reading) return places;
  std::unordered_set<Hash128, Hash128::Hasher> keys;
  for (const Stale& belief : stale_) keys.insert(belief.key);
  for (const ParsedRow* parsed_row : reading->parsed_rows) {
    if (keys.contains(parsed_row->key))
      places[parsed_row->key] = {parsed_row->value_hash, parsed_row->file, parsed_row->record};
  }
  return places;
}

Status Citations::cite_anew(table::StoredRow& row) {
  row.file = {};
  row.record = 0;
  const auto delivery = plan_.standing.find(row.valid_from);
  if (delivery == plan_.standing.end()) return {};
  const std::vector<Part>& parts = delivery->second.parts;
  if (parts.size() == 1) row.file = parts.front().file;

  if (!places_.contains(row.valid_from))
    places_[row.valid_from] = TRY(read_places(delivery->second));
  const Places& places = places_[row.valid_from];
  const auto place = places.find(row.key);
  if (place == places.end() || place->second.value_hash != row.value_hash) return {};
  row.file = reader_.file_names()[place->second.file];
  row.record = static_cast<int64_t>(place->second.record);
  return {};
}

}  // namespace varve::load
