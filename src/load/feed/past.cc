#include "load/feed/past.h"

namespace varve::load {

using table::Content;
using table::StoredRow;

Status Past::scan(table::Scan scan) {
  return context_.rebuild ? Status() : context_.current.scan(std::move(scan));
}

Status Past::add_events(Buffer<Event>& events, Instant from, const KeyTest& wanted,
                        const FileTest& counts) {
  Buffer<Event> found;
  const auto take = [&](std::span<const StoredRow> rows) -> Status {
    for (const StoredRow& row : rows) {
      const ParsedRow header{.key = row.key,
                             .value_hash = row.value_hash,
                             .record = static_cast<uint64_t>(row.record),
                             .file = context_.reader.file_number(row.file),
                             .deleted = row.deleted};
      const Instant delivery =
          delivery_time(context_.settings.semantics, TRY(lake::FileName::parse(row.file)));
      found.push_back(
          {row.key, row.valid_from, delivery, arena_.add(header, row.values), row.deleted, true});
    }
    return {};
  };
  const auto keep = [&](const StoredRow& row) {
    return row.valid_from >= from && counts(row.file) && wanted(row.key);
  };
  TRY(scan({.files = context_.table.files({Content::Events}),
            .from = from,
            .keep_needs = table::Scan::NarrowAndFile,
            .keep = keep,
            .whole_rows = true,
            .take = take}));
  events.append(found);
  return {};
}

Status Past::for_each_event(const FileSet& files,
                            const std::function<void(Hash128, Instant)>& visit) {
  if (files.empty()) return {};
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) visit(row.key, row.valid_from);
    return Status();
  };
  return scan({.files = context_.table.files({Content::Events}),
               .keep_needs = table::Scan::NarrowAndFile,
               .keep = [&](const StoredRow& row) { return files.contains(row.file); },
               .take = take});
}

Result<RowsByKey> Past::rows_before(Instant from, const KeyTest& wanted) {
  RowsByKey found;
  const auto keep = [&](const StoredRow& row) {
    return row.valid_from < from && from <= row.valid_to && wanted(row.key);
  };
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) found[row.key] = arena_.add({.key = row.key}, row.values);
    return Status();
  };
  TRY(scan({.files = context_.table.files({Content::Open, Content::Ended}),
            .keep = keep,
            .whole_rows = true,
            .take = take}));
  return found;
}

Result<RowsByKey> Past::tops_before(Instant from, const KeyTest& wanted, const EventOrder& order) {
  RowsByKey found;
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) {
      const ParsedRow*& top = found[row.key];
      if (order.outranks(row.values, top)) top = arena_.add({.key = row.key}, row.values);
    }
    return Status();
  };
  TRY(scan({.files = context_.table.files({Content::Events}),
            .keep = [&](const StoredRow& row) { return row.valid_from < from && wanted(row.key); },
            .whole_rows = true,
            .columns = order.ranking_columns(),
            .take = take}));
  return found;
}

}  // namespace varve::load
