// Records that are lines, and records between markers.
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "formats/text/encoding.h"
#include "ingest/files/parser.h"

namespace varve::ingest {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

class TextParser : public Parser {
 public:
  explicit TextParser(Input input) : input_(std::move(input)) {}

  bool seek(uint64_t offset) final { return input_.seek(offset); }
  [[nodiscard]] uint64_t stored_bytes() const final { return input_.stored_bytes(); }

 protected:
  Input& input() { return input_; }

 private:
  Input input_;
};

class LineParser final : public TextParser {
 public:
  LineParser(Input input, bool json) : TextParser(std::move(input)), json_(json) {}

  Result<Next> next(Record& record) override {
    while (TRY(input().has_at_least(1))) {
      const size_t feed = TRY(input().find("\n"));
      std::string_view line = input().window().substr(0, feed);
      record.reset(input().offset());
      input().consume(feed == kNowhere ? line.size() : feed + 1);
      record.end = input().offset();

      while (line.starts_with(formats::kByteOrderMark))
        line.remove_prefix(formats::kByteOrderMark.size());
      while (line.ends_with('\r')) line.remove_suffix(1);
      if (line.find_first_not_of(" \t\x1A") == kNowhere) continue;
      record.has_row = !json_;
      if (json_) record.raw = line;
      if (!json_) add_bytes(record.row, "text", line);
      return Next::Ready;
    }
    return Next::End;
  }

 private:
  bool json_;
};

class MarkerParser final : public TextParser {
 public:
  MarkerParser(Input input, std::span<const RecordType> types)
      : TextParser(std::move(input)), types_(types) {
    for (const RecordType& type : types) {
      longest_ = std::max(longest_, type.start_marker.size());
      first_bytes_ += type.start_marker.front();
    }
  }

  Result<Next> next(Record& record) override {
    const RecordType* type = TRY(find_start());
    if (type == nullptr) return Next::End;
    record.reset(input().offset());
    record.type = type - types_.data();
    const size_t begin = type->start_marker.size();
    const size_t end = TRY(input().find(type->end_marker, begin));
    const std::string_view body = input().window().substr(begin, end - begin);

    size_t size = begin + body.size();
    if (const size_t cut = next_start(*type, body); cut != kNowhere) {
      size = begin + cut;
      record.status = fail(unclosed(*type));
    } else if (end != kNowhere) {
      size += type->end_marker.size();
    } else if (!ends_line(*type)) {
      record.status = fail(unclosed(*type));
    }
    record.raw = input().window().substr(0, size);
    if (record.status) take_fields(*type, body, record);
    input().consume(size);
    record.end = input().offset();
    return Next::Ready;
  }

 private:
  // A record that ends at a line end may also end with the file, and may hold a start marker, as a
  // log message can.
  static bool ends_line(const RecordType& type) { return trim(type.end_marker).empty(); }

  static size_t next_start(const RecordType& type, std::string_view body) {
    return ends_line(type) ? kNowhere : body.find(type.start_marker);
  }

  static Error unclosed(const RecordType& type) {
    return data_error("unclosed-record", "the record has no " + in_quotes(type.end_marker), "");
  }

  // Moves to the next start marker, the longest if several start there. It returns null at the end.
  Result<const RecordType*> find_start() {
    while (TRY(input().has_at_least(1))) {
      const std::string_view window = input().window();
      const size_t at = window.find_first_of(first_bytes_);
      input().consume(std::min(at, window.size()));
      if (at == kNowhere) continue;
      TRY(input().has_at_least(longest_));
      const RecordType* best = nullptr;
      for (const RecordType& type : types_) {
        if (!input().window().starts_with(type.start_marker)) continue;
        if (best == nullptr || type.start_marker.size() > best->start_marker.size()) best = &type;
      }
      if (best != nullptr) return best;
      input().consume(1);
    }
    return nullptr;
  }

  static void take_fields(const RecordType& type, std::string_view body, Record& record) {
    if (ends_line(type) && body.ends_with('\r')) body.remove_suffix(1);
    if (!is_utf8(body)) {
      record.status = fail(data_error("bad-encoding", "the record is not UTF-8", ""));
      return;
    }
    record.has_row = true;
    if (type.fields.empty()) record.row.add_text(type.name.empty() ? "text" : type.name, body);
    bool any = type.fields.empty();
    for (const auto& [name, pattern] : type.fields) {
      std::string_view groups[2];
      const int wanted = std::min(pattern->NumberOfCapturingGroups(), 1);
      const bool found = pattern->Match(body, 0, body.size(), RE2::UNANCHORED, groups, wanted + 1);
      any |= found;
      if (found && groups[wanted].data() != nullptr) {
        record.row.add_text(name, groups[wanted]);
      } else {
        record.row.add(name, "null");
      }
    }
    if (!any) record.status = fail(data_error("no-fields", "no field's pattern matches it", ""));
  }

  std::span<const RecordType> types_;
  size_t longest_ = 0;
  std::string first_bytes_;
};

}  // namespace

std::unique_ptr<Parser> parse_lines(Input input, bool json) {
  return std::make_unique<LineParser>(std::move(input), json);
}

std::unique_ptr<Parser> parse_marked(Input input, std::span<const RecordType> types) {
  return std::make_unique<MarkerParser>(std::move(input), types);
}

}  // namespace varve::ingest
