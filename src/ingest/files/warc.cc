// WARC 1.0 and 1.1 (ISO 28500), and Common Crawl's WAT and WET files, which are WARC too.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "base/text.h"
#include "formats/limits.h"
#include "ingest/files/parser.h"

namespace varve::ingest {
namespace {

constexpr std::string_view kBlankLine = "\r\n\r\n";
constexpr size_t kNowhere = std::string_view::npos;

// At most this much of a block is kept. The rest, of a video say, is skipped.
constexpr size_t kMostKept = formats::kMaxRecordBytes / 2;

// Returns the value of a "Name: value" line, whatever the name's case. `name` is in lower case.
std::string_view header(std::string_view head, std::string_view name) {
  const auto same = [](char own, char given) { return own == (given | 0x20); };
  for (size_t at = 0; (at = head.find('\n', at)) != kNowhere;) {
    const std::string_view rest = head.substr(++at);
    if (rest.size() > name.size() && rest[name.size()] == ':' &&
        std::ranges::equal(name, rest.substr(0, name.size()), same)) {
      return trim(rest.substr(0, rest.find('\n')).substr(name.size() + 1));
    }
  }
  return {};
}

// Its members point into the input's window.
struct WarcRecord {
  std::string_view head;
  std::string_view block;
  uint64_t size = 0;  // It is the size of the head and the whole block.

  [[nodiscard]] std::string_view url() const {
    const std::string_view url = header(head, "warc-target-uri");
    return url.starts_with('<') && url.ends_with('>') ? url.substr(1, url.size() - 2) : url;
  }

  [[nodiscard]] bool is_wat() const {
    return header(head, "warc-type") == "metadata" && block.starts_with('{');
  }

  // A WAT record has the kind of the record that it describes.
  [[nodiscard]] std::string_view kind() const {
    constexpr std::string_view kMember = R"("WARC-Type":")";
    const size_t at = is_wat() ? block.find(kMember) : kNowhere;
    if (at == kNowhere) return header(head, "warc-type");
    const std::string_view rest = block.substr(at + kMember.size());
    return rest.substr(0, rest.find('"'));
  }
};

void add_if_any(Row& row, std::string_view name, std::string_view text) {
  if (!text.empty()) row.add_text(name, text);
}

class WarcParser final : public Parser {
 public:
  WarcParser(Input input, bool payload) : input_(std::move(input)), payload_(payload) {}

  Result<Next> next(Record& page) override {
    std::string url, wat;
    std::vector<std::string> kinds;
    while (const auto record = TRY(peek())) {
      const std::string_view kind = record->kind();
      if (!kinds.empty() && (record->url() != url || std::ranges::contains(kinds, kind))) break;
      if (kinds.empty() && !record->url().empty() && kind != "warcinfo") {
        page.reset(input_.offset());
        page.row.add_text("url", url = record->url());
        add_if_any(page.row, "fetched_at", header(record->head, "warc-date"));
      }
      if (!url.empty()) {
        kinds.emplace_back(kind);
        if (!record->is_wat()) take(*record, page.row);
        if (record->is_wat() && (wat.empty() || kind == "response")) wat = trim(record->block);
      }
      TRY(pass(record->size));
      page.end = input_.offset();
    }
    if (!wat.empty()) take_wat(wat, page.row);
    page.has_row = true;
    return kinds.empty() ? Next::End : Next::Ready;
  }

  bool seek(uint64_t offset) override { return input_.seek(offset); }
  [[nodiscard]] uint64_t stored_bytes() const override { return input_.stored_bytes(); }

 private:
  [[nodiscard]] Error damage(std::string_view problem) const {
    return data_error("bad-warc", fmt::format("the record at byte {} {}", input_.offset(), problem),
                      "fetch the file again, then `varve redrive`");
  }

  // A record is framed by its Content-Length alone, since its block can hold anything.
  Result<std::optional<WarcRecord>> peek() {
    while (TRY(input_.has_at_least(1)) &&
           (input_.window()[0] == '\r' || input_.window()[0] == '\n'))
      input_.consume(1);
    if (!TRY(input_.has_at_least(5)) && input_.window().empty()) return std::nullopt;
    if (!input_.window().starts_with("WARC/")) return fail(damage("does not start with WARC/"));
    const size_t blank = TRY(input_.find(kBlankLine));
    if (blank == kNowhere) return fail(damage("is cut off"));

    const size_t head = blank + kBlankLine.size();
    const auto length = parse_integer(header(input_.window().substr(0, head), "content-length"));
    if (!length || *length < 0) return fail(damage("has no Content-Length"));
    const size_t kept = std::min<uint64_t>(*length, kMostKept);
    if (!TRY(input_.has_at_least(head + kept))) return fail(damage("is cut off"));
    const std::string_view window = input_.window();
    return WarcRecord{window.substr(0, head), window.substr(head, kept), head + *length};
  }

  Status pass(uint64_t size) {
    while (size > 0) {
      if (!TRY(input_.has_at_least(1))) return fail(damage("is cut off"));
      const size_t step = std::min<uint64_t>(size, input_.window().size());
      input_.consume(step);
      size -= step;
    }
    return {};
  }

  void take(const WarcRecord& record, Row& row) const {
    const std::string_view type = header(record.head, "warc-type");
    if (type == "conversion") {
      add_if_any(row, "language", header(record.head, "warc-identified-content-language"));
      row.add_text("text", record.block);
    }
    if (type != "response") return;
    const size_t blank =
        record.block.starts_with("HTTP/") ? record.block.find(kBlankLine) : kNowhere;
    const std::string_view http = record.block.substr(0, blank == kNowhere ? 0 : blank + 4);
    if (const auto status = parse_integer(http.substr(http.find(' ') + 1, 3)))
      row.add("status", std::to_string(*status));
    add_if_any(row, "content_type", header(http, "content-type"));
    row.add("length", std::to_string(record.size - record.head.size() - http.size()));
    add_if_any(row, "ip", header(record.head, "warc-ip-address"));
    add_if_any(row, "digest", header(record.head, "warc-payload-digest"));
    add_if_any(row, "record_id", header(record.head, "warc-record-id"));
    if (payload_) add_bytes(row, "payload", record.block.substr(http.size()));
  }

  void take_wat(std::string& json, Row& row) {
    constexpr std::string_view kTitle =
        "/Envelope/Payload-Metadata/HTTP-Response-Metadata/HTML-Metadata/Head/Title";
    simdjson::dom::element document;
    if (json_.parse(json).get(document) != simdjson::SUCCESS) {
      row.add_text("metadata", json);
      return;
    }
    if (std::string_view title; document.at_pointer(kTitle).get(title) == simdjson::SUCCESS)
      row.add_text("title", title);
    row.add("metadata", json);
  }

  Input input_;
  bool payload_;
  simdjson::dom::parser json_;
};

}  // namespace

std::unique_ptr<Parser> parse_warc(Input input, bool payload) {
  return std::make_unique<WarcParser>(std::move(input), payload);
}

}  // namespace varve::ingest
