// The single-file state machine. Its state is the type of the last record: a document goes on while
// the types keep to their declared order, and is judged when it ends.
#include <algorithm>

#include "base/text.h"
#include "formats/limits.h"
#include "ingest/files/parser.h"

namespace varve::ingest {
namespace {

class Grouper final : public Parser {
 public:
  Grouper(std::unique_ptr<Parser> records, const FileLayout& layout)
      : records_(std::move(records)), layout_(layout), types_(layout.types) {}

  Result<Next> next(Record& document) override {
    if (!has_ahead_) TRY(advance());
    if (!has_ahead_) return Next::End;
    document.reset(ahead_.offset);
    document.has_row = true;
    counts_.assign(types_.size(), 0);
    lists_.assign(types_.size(), {});
    for (std::optional<size_t> state; has_ahead_ && follows(state); TRY(advance())) {
      if (ahead_.type != kUnknown) state = ahead_.type;
      take(document);
      if (document.raw.size() > formats::kMaxRecordBytes) return fail(formats::record_too_large());
      if (!state) {
        TRY(advance());
        break;
      }
    }
    finish(document);
    return Next::Ready;
  }

  bool seek(uint64_t offset) override { return records_->seek(offset); }
  [[nodiscard]] uint64_t stored_bytes() const override { return records_->stored_bytes(); }
  [[nodiscard]] const formats::RecordFile* table() const override { return records_->table(); }

 private:
  static constexpr size_t kUnknown = SIZE_MAX;

  Status advance() {
    has_ahead_ = TRY(records_->next(ahead_)) == Next::Ready;
    if (!has_ahead_ || layout_.type_field.empty()) return {};
    ahead_.fill_row(splitter_);
    const std::string_view name = ahead_.row.value(layout_.type_field);
    const auto type = std::ranges::find(types_, name, &RecordType::name);
    ahead_.type = type == types_.end() ? kUnknown : type - types_.begin();
    if (ahead_.type == kUnknown && ahead_.status) {
      ahead_.status =
          fail(data_error("unknown-record-type", "no record type is named " + in_quotes(name), ""));
    }
    return {};
  }

  // A record of no known type could be any part of an unfinished document, and spoils it.
  [[nodiscard]] bool follows(std::optional<size_t> state) const {
    if (!state) return true;
    if (ahead_.type == kUnknown) return *state + 1 < types_.size() || types_.back().occurs.repeats;
    return ahead_.type > *state || (ahead_.type == *state && types_[*state].occurs.repeats);
  }

  void take(Record& document) {
    document.raw.append(ahead_.raw.empty() ? ahead_.row.object() : ahead_.raw);
    if (!document.raw.ends_with('\n')) document.raw += '\n';
    document.end = ahead_.end;
    if (document.status) document.status = ahead_.status;
    if (!document.status) return;
    ++counts_[ahead_.type];
    if (!types_[ahead_.type].occurs.repeats) {
      document.row.merge(ahead_.row);
      return;
    }
    std::string& list = lists_[ahead_.type];
    list.append(list.empty() ? "" : ",").append(ahead_.row.object());
  }

  void finish(Record& document) const {
    for (size_t i = 0; i < types_.size() && document.status; ++i) {
      if (types_[i].occurs.repeats) document.row.add(types_[i].name, "[" + lists_[i] + "]");
      if (counts_[i] > 0 || types_[i].occurs.optional) continue;
      document.status =
          fail(data_error("incomplete-document",
                          "the document has no " + in_quotes(types_[i].name) + " record", ""));
    }
  }

  std::unique_ptr<Parser> records_;
  const FileLayout& layout_;
  std::span<const RecordType> types_;
  ObjectSplitter splitter_;
  Record ahead_;
  bool has_ahead_ = false;
  std::vector<size_t> counts_;
  // For each type that repeats, it holds the records as JSON without the brackets.
  std::vector<std::string> lists_;
};

}  // namespace

std::unique_ptr<Parser> group_records(std::unique_ptr<Parser> records, const FileLayout& layout) {
  return std::make_unique<Grouper>(std::move(records), layout);
}

}  // namespace varve::ingest
