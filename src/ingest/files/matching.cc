// The multiple-file state machine. The files have their records in the same order, which need not
// be sorted, and any may lack some. Looking ahead tells a record that is missing from one that
// belongs to nothing.
#include <algorithm>
#include <deque>

#include "base/text.h"
#include "ingest/files/parser.h"

namespace varve::ingest {
namespace {

constexpr size_t kLookAhead = 256;
constexpr size_t kLookAheadBytes = size_t{32} << 20;

// One file's next records.
class Queue {
 public:
  Queue(MatchedFile matched, size_t file) : matched_(std::move(matched)), file_(file) {}

  [[nodiscard]] const FileRole& role() const { return *matched_.role; }
  [[nodiscard]] uint64_t stored_bytes() const { return matched_.parser->stored_bytes(); }

  // Returns false if the file has no record at that place.
  Result<bool> has(size_t place) {
    while (items_.size() <= place && !ended_) {
      Record record;
      Result<Next> more = matched_.parser->next(record);
      if (!more) return fail(place_in(std::move(more).error(), matched_.url));
      ended_ = *more == Next::End;
      if (ended_) break;
      record.fill_row(splitter_);
      record.file = file_;
      std::string key(record.status ? record.row.value(role().match_field) : "");
      if (key.empty() && record.status) {
        record.status =
            fail(data_error("unmatched-record", "it has no " + in_quotes(role().match_field), ""));
      }
      items_.push_back({std::move(key), std::move(record)});
    }
    return place < items_.size();
  }

  // The key is empty for a bad record.
  [[nodiscard]] const std::string& key(size_t place) const { return items_[place].key; }

  // Returns the place of the first record with this key, if it is within the look-ahead.
  Result<std::optional<size_t>> find(const std::string& wanted) {
    size_t bytes = 0;
    for (size_t i = 0; i < kLookAhead && bytes < kLookAheadBytes && TRY(has(i)); ++i) {
      if (key(i) == wanted) return i;
      bytes += items_[i].record.text().size();
    }
    return std::nullopt;
  }

  Record pop() {
    Record record = std::move(items_.front().record);
    items_.pop_front();
    return record;
  }

 private:
  struct Item {
    std::string key;
    Record record;
  };

  MatchedFile matched_;
  size_t file_;
  ObjectSplitter splitter_;
  std::deque<Item> items_;
  bool ended_ = false;
};

class Matcher final : public Parser {
 public:
  explicit Matcher(std::vector<MatchedFile> matched_files) {
    for (MatchedFile& matched : matched_files)
      queues_.emplace_back(std::move(matched), queues_.size());
  }

  Result<Next> next(Record& record) override {
    if (ready_.empty()) TRY(TRY(leader().has(0)) ? assemble() : take_leftover());
    if (ready_.empty()) return Next::End;
    record = std::move(ready_.front());
    ready_.pop_front();
    return Next::Ready;
  }

  [[nodiscard]] uint64_t stored_bytes() const override {
    uint64_t bytes = 0;
    for (const Queue& queue : queues_) bytes += queue.stored_bytes();
    return bytes;
  }

 private:
  Queue& leader() { return queues_.front(); }

  Status assemble() {
    const std::string key = leader().key(0);
    Record document = leader().pop();
    if (document.status) document.raw.clear();
    for (size_t i = 1; i < queues_.size() && !key.empty(); ++i) {
      TRY(pass_strays(queues_[i], key));
      TRY(attach(queues_[i], key, document));
    }
    ready_.push_back(std::move(document));
    return {};
  }

  // Rejects what stands before this key's record, unless a later document wants it.
  Status pass_strays(Queue& queue, const std::string& key) {
    const size_t before = TRY(queue.find(key)).value_or(0);
    for (size_t i = 0; i < before; ++i) {
      if (!queue.key(0).empty() && TRY(leader().find(queue.key(0)))) break;
      reject(queue);
    }
    return {};
  }

  Status attach(Queue& queue, const std::string& key, Record& document) {
    const auto& [type, layout, occurs, match_field] = queue.role();
    std::string list;
    size_t count = 0;
    while ((count == 0 || occurs.repeats) && TRY(queue.has(0))) {
      if (queue.key(0).empty()) {
        reject(queue);
        continue;
      }
      if (queue.key(0) != key) break;
      const Record record = queue.pop();
      if (occurs.repeats) list.append(count == 0 ? "" : ",").append(record.row.object());
      if (!occurs.repeats) document.row.merge(record.row);
      ++count;
    }
    if (occurs.repeats) document.row.add(ascii_lower(type), "[" + list + "]");
    if (count == 0 && !occurs.optional && document.status) {
      document.status = fail(
          data_error("incomplete-document", type + " has no record for " + in_quotes(key), ""));
    }
    return {};
  }

  Status take_leftover() {
    for (Queue& queue : queues_) {
      if (ready_.empty() && TRY(queue.has(0))) reject(queue);
    }
    return {};
  }

  void reject(Queue& queue) {
    const std::string key = queue.key(0);
    Record& record = ready_.emplace_back(queue.pop());
    if (!record.status) return;
    record.status = fail(data_error(
        "unmatched-record", leader().role().type + " has no record for " + in_quotes(key), ""));
  }

  std::deque<Queue> queues_;
  std::deque<Record> ready_;
};

}  // namespace

std::unique_ptr<Parser> match_files(std::vector<MatchedFile> matched_files) {
  return std::make_unique<Matcher>(std::move(matched_files));
}

}  // namespace varve::ingest
