#include "load/output.h"

#include <algorithm>

#include "base/parallel.h"

namespace varve::load {

LoadOutput::Writer::Writer(LoadOutput& output, table::Content content)
    : output_(output), file_(output.table_, content, output.settings_.columns) {}

void LoadOutput::Writer::take_ids() {
  next_id_ = output_.next_id_.fetch_add(kIdRun * output_.settings_.range.count);
  end_id_ = next_id_ + kIdRun;
}

Status LoadOutput::Writer::flush() {
  if (!output_.settings_.discard) TRY(file_.write(rows_));
  rows_.clear();
  return {};
}

Status LoadOutput::Writer::finish() {
  TRY(flush());
  output_.finish_later(std::move(file_));
  return {};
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
  if (settings_.discard) return {};
  const size_t count = writer_count(amendments_.size() / 2);
  TRY(parallel_for(count, [&](size_t i) {
    const size_t begin = amendments_.size() * i / count, end = amendments_.size() * (i + 1) / count;
    return write_amendments(std::span(amendments_).subspan(begin, end - begin));
  }));
  std::vector<delta::DataFile> files;
  for (auto& file : files_) files.append_range(TRY(file.get()));
  return files;
}

Status LoadOutput::write_amendments(std::span<const Amendment> amendments) {
  constexpr size_t kBatch = 2048;
  table::RowWriter file(table_, table::Content::Amendments, {});
  std::vector<table::StoredRow> rows(std::min(kBatch, amendments.size()),
                                     {.system_from = settings_.system_time});
  for (; !amendments.empty(); amendments = amendments.subspan(rows.size())) {
    rows.resize(std::min(kBatch, amendments.size()));
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i].id = amendments[i].belief;
      rows[i].valid_to = amendments[i].ends.value_or(kForever);
    }
    TRY(file.write(rows));
  }
  finish_later(std::move(file));
  return {};
}

void LoadOutput::finish_later(table::RowWriter file) {
  if (file.is_empty()) return;
  auto finishing =
      start_task([file = std::move(file)] mutable -> Result<std::vector<delta::DataFile>> {
        std::vector<delta::DataFile> written;
        TRY(file.finish(written));
        return written;
      });
  const std::lock_guard lock(mutex_);
  files_.push_back(std::move(finishing));
}

size_t writer_count(size_t rows) { return std::clamp<size_t>(rows / 100'000, 1, core_count()); }

}  // namespace varve::load
