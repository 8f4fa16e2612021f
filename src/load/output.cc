#include "load/output.h"

#include <algorithm>

#include "base/parallel.h"

namespace varve::load {

LoadOutput::Writer::Writer(LoadOutput& output, table::Content content)
    : output_(output), file_(output.table_, content, output.settings_.columns) {}

int64_t LoadOutput::Writer::add(table::StoredRow row) {
  if (ids_left_ == 0) {
    ids_left_ = kIdRun;
    next_id_ = output_.next_id_.fetch_add(kIdRun * output_.settings_.range.count);
  }
  --ids_left_;
  row.id = next_id_++;
  row.system_from = output_.settings_.system_time;
  row.system_to = kForever;
  rows_.push_back(row);
  return row.id;
}

Status LoadOutput::Writer::flush() {
  if (!output_.settings_.discard) TRY(file_.write(rows_));
  rows_.clear();
  return {};
}

Status LoadOutput::Writer::finish() {
  TRY(flush());
  std::vector<delta::DataFile> written;
  TRY(file_.finish(written));
  const std::lock_guard lock(output_.mutex_);
  output_.files_.append_range(written);
  return {};
}

table::StoredRow LoadOutput::row_of(const ParsedRow& parsed_row, Instant from, Instant to) const {
  return {.valid_from = from,
          .valid_to = to,
          .key = parsed_row.key,
          .value_hash = parsed_row.value_hash,
          .file = file_names_[parsed_row.file],
          .record = static_cast<int64_t>(parsed_row.record),
          .deleted = parsed_row.deleted,
          .values = parsed_row.row()};
}

void LoadOutput::amend(std::span<const Amendment> amendments) {
  const std::lock_guard lock(mutex_);
  amendments_.append(amendments);
}

void LoadOutput::count(const Counts& counts) {
  const std::lock_guard lock(mutex_);
  counts_ += counts;
}

Result<std::vector<delta::DataFile>> LoadOutput::finish() {
  if (settings_.discard) return files_;
  constexpr size_t kBatch = 2048;
  table::RowWriter file(table_, table::Content::Amendments, {});
  std::vector<table::StoredRow> rows;
  for (const Amendment& amendment : amendments_) {
    rows.push_back({.id = amendment.belief,
                    .system_from = settings_.system_time,
                    .valid_to = amendment.ends.value_or(kForever)});
    if (rows.size() < kBatch) continue;
    TRY(file.write(rows));
    rows.clear();
  }
  TRY(file.write(rows));
  TRY(file.finish(files_));
  return files_;
}

size_t writer_count(size_t rows) { return std::clamp<size_t>(rows / 100'000, 1, core_count()); }

}  // namespace varve::load
