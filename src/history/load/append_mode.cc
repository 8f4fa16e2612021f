// `append`: each record is a row for good, known by its file and number and never by its content.
#include <unordered_set>

#include "base/parallel.h"
#include "history/load/mode.h"

namespace varve::history {
namespace {

class AppendMode final : public PartwiseMode {
 public:
  using PartwiseMode::PartwiseMode;

  [[nodiscard]] size_t bytes() const override { return arena_.bytes() + rows_.bytes().size(); }

  Status write(Output& output, const Shape&) override {
    if (context_.rebuild || !replaced_.empty()) {
      const std::unordered_set<std::string_view> replaced(replaced_.begin(), replaced_.end());
      const auto amendments =
          TRY(context_.current.withdraw({Content::Open, Content::Ended}, [&](const StoredRow& row) {
            return context_.rebuild || replaced.contains(row.file);
          }));
      output.amend(amendments);
      output.count({.deleted = amendments.size()});
    }
    output.count({.inserted = rows_.size()});

    const size_t count = writer_count(rows_.size());
    return parallel_for(count, [&](size_t range) -> Status {
      Output::Writer writer(output, Content::Open);
      for (size_t i = rows_.size() * range / count; i < rows_.size() * (range + 1) / count; ++i) {
        StoredRow row = output.row_of(*rows_[i].draft, rows_[i].time);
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
    const Draft* draft;
  };

  Status take_drafts(const Delivery& delivery, const Reading& reading) override {
    const RecordTime time_of(reading.shape);
    for (const Draft* draft : reading.drafts)
      rows_.push_back({time_of(*draft, delivery.time), draft});
    return {};
  }

  Buffer<Row> rows_;
};

}  // namespace

std::unique_ptr<Mode> append_mode(const ModeContext& context) {
  return std::make_unique<AppendMode>(context);
}

}  // namespace varve::history
