#include "load/current.h"

namespace varve::load {

Status CurrentRows::scan(table::Scan scan) {
  if (scan.files.empty()) return {};
  if (!amendments_) amendments_ = TRY(table::Amendments::read(table_));
  scan.keep = [this, keep = std::move(scan.keep)](table::StoredRow& row) {
    if (!range_.contains(row.key)) return false;
    const std::optional<Instant> end = amendments_->end_of(row);
    if (!end) return false;
    row.valid_to = *end;
    return !keep || keep(row);
  };
  return table::scan_rows(table_, scan);
}

Result<Buffer<Amendment>> CurrentRows::withdraw(
    std::initializer_list<table::Content> contents,
    const std::function<bool(const table::StoredRow&)>& wanted,
    const std::function<void(const table::StoredRow&)>& tell) {
  Buffer<Amendment> amendments;
  TRY(scan({.files = table_.files(contents),
            .keep_needs = table::Scan::NarrowAndFile,
            .keep = wanted,
            .whole_rows = true,
            .columns = std::vector<Column>(),
            .take = [&](std::span<const table::StoredRow> rows) {
              for (const table::StoredRow& row : rows) {
                amendments.push_back({row.id});
                tell(row);
              }
              return Status();
            }}));
  return amendments;
}

}  // namespace varve::load
