// In `append` mode each record is a row for good, known by its file and number and never by its
// content.
#include <unordered_set>

#include "base/parallel.h"
#include "load/mode.h"

namespace varve::load {
namespace {

class AppendMode final : public PartwiseMode {
 public:
  using PartwiseMode::PartwiseMode;

  [[nodiscard]] size_t bytes() const override { return arena_.bytes() + rows_.bytes().size(); }

  Status write(LoadOutput& output, const table::SchemaVersion&) override {
    if (context_.rebuild || !replaced_.empty()) {
      const std::unordered_set<std::string_view> replaced(replaced_.begin(), replaced_.end());
      const auto amendments = TRY(context_.current.withdraw(
          {table::Content::Open, table::Content::Ended}, [&](const table::StoredRow& row) {
            return context_.rebuild || replaced.contains(row.file);
          }));
      output.amend(amendments);
      output.count({.deleted = amendments.size()});
    }
    output.count({.inserted = rows_.size()});

    const size_t count = writer_count(rows_.size());
    return parallel_for(count, [&](size_t range) -> Status {
      LoadOutput::Writer writer(output, table::Content::Open);
      for (size_t i = rows_.size() * range / count; i < rows_.size() * (range + 1) / count; ++i) {
        table::StoredRow row = output.row_of(*rows_[i].parsed_row, rows_[i].time);
        row.key.high = hash64(row.file);
        row.key.low = hash64(bytes_of(row.record), row.key.high);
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

  Status take_parsed_rows(const Delivery& delivery, const ParsedDelivery& reading) override {
    const RecordTime time_of(reading.schema);
    for (const ParsedRow* parsed_row : reading.parsed_rows)
      rows_.push_back({time_of(*parsed_row, delivery.time), parsed_row});
    return {};
  }

  Buffer<Row> rows_;
};

}  // namespace

std::unique_ptr<Mode> append_mode(const ModeContext& context) {
  return std::make_unique<AppendMode>(context);
}

}  // namespace varve::load
