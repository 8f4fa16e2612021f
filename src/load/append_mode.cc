// In `append` mode each record is a row for good, known by its file and number and never by its
// content.
#include "base/parallel.h"
#include "load/partwise_mode.h"

namespace varve::load {
namespace {

class AppendMode final : public PartwiseMode {
 public:
  using PartwiseMode::PartwiseMode;

  [[nodiscard]] size_t bytes() const override { return arena_.bytes() + rows_.bytes().size(); }

  Status write(LoadOutput& output, const table::SchemaVersion&, LoadReport& report) override {
    if (context_.rebuild || !replaced_.empty()) {
      const auto amendments = TRY(context_.current.withdraw(
          {table::Content::Open, table::Content::Ended},
          [&](const table::StoredRow& row) {
            return context_.rebuild || replaced_.contains(row.file);
          },
          [&](const table::StoredRow& row) { note_withdrawn(row); }));
      output.amend(amendments);
      output.count({.deleted = amendments.size()});
      report.restated = restated();
    }
    output.count({.inserted = rows_.size()});

    const size_t count = writer_count(rows_.size());
    return parallel_for(count, [&](size_t range) -> Status {
      LoadOutput::Writer writer(output, table::Content::Open);
      for (size_t i = rows_.size() * range / count; i < rows_.size() * (range + 1) / count; ++i) {
        table::StoredRow row = output.row_of(*rows_[i].parsed_row, rows_[i].time);
        row.key = key_of(*rows_[i].parsed_row);
        writer.add(row);
        TRY(writer.flush_if_full());
      }
      return writer.finish();
    });
  }

 private:
  struct Row {
    Instant time;
    const ParsedRow* parsed_row;
  };

  [[nodiscard]] Hash128 key_of(const ParsedRow& row) const {
    const uint64_t file = hash64(context_.reader.file_names()[row.file]);
    return {file, hash64(bytes_of(row.record), file)};
  }

  [[nodiscard]] table::Scan all_rows() const {
    return {.files = context_.table.files({table::Content::Open, table::Content::Ended}),
            .keep_needs = table::Scan::NarrowAndFile};
  }

  Status restart_gate(const table::SchemaVersion& schema, const FileSet& left_out) override {
    table::Scan scan = all_rows();
    scan.keep = [&](const table::StoredRow& row) { return !left_out.contains(row.file); };
    TRY(context_.gate->restart(schema, context_.current, std::move(scan)));
    std::vector<RowChange> taken;
    for (const Row& row : rows_) taken.push_back({key_of(*row.parsed_row), row.parsed_row->row()});
    return context_.gate->advance(schema, taken);
  }

  Result<std::vector<RowChange>> changes_by(const Delivery&, const ParsedDelivery& reading,
                                            const FileSet& stored, const FileSet&) override {
    std::vector<RowChange> changes;
    for (const ParsedRow* row : reading.parsed_rows) changes.push_back({key_of(*row), row->row()});
    if (stored.empty()) return changes;
    stored_rows_ = {};
    table::Scan scan = all_rows();
    scan.keep = [&](const table::StoredRow& row) { return stored.contains(row.file); };
    scan.whole_rows = true;
    scan.take = [&](std::span<const table::StoredRow> rows) {
      for (const table::StoredRow& row : rows)
        changes.push_back({row.key, stored_rows_.add({}, row.values)->row()});
      return Status();
    };
    TRY(context_.current.scan(std::move(scan)));
    return changes;
  }

  void keep(const Delivery& delivery, const ParsedDelivery& reading) override {
    const RecordTime time_of(reading.schema);
    for (const ParsedRow* parsed_row : reading.parsed_rows)
      rows_.push_back({time_of(*parsed_row, delivery.time), parsed_row});
  }

  RowArena stored_rows_;
  Buffer<Row> rows_;
};

}  // namespace

std::unique_ptr<Mode> append_mode(const ModeContext& context) {
  return std::make_unique<AppendMode>(context);
}

}  // namespace varve::load
