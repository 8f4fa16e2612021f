#include "formats/debezium/envelope.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/debezium.h"
#include "base/origin.h"
#include "base/text.h"
#include "formats/debezium/schema.h"
#include "formats/json/splitter.h"
#include "formats/json/value.h"
#include "formats/landed.h"
#include "formats/text/encoding.h"
#include "formats/text/scanner.h"
#include "formats/wrapper.h"

namespace varve::formats {
namespace {

namespace od = simdjson::ondemand;
using simdjson::error_code;

// These members of `source` give an event's place in the log, most significant first: in SQL Server
// and Db2, PostgreSQL, Oracle, and MySQL.
constexpr std::array<std::string_view, 8> kPositions = {
    "commit_lsn", "change_lsn", "event_serial_no", "lsn", "scn", "file", "pos", "row"};

// The members of an event, each as its JSON. One that is absent or null is empty.
struct Envelope {
  std::string_view schema, op, before, after;
  std::string_view processed_ms, source_ms, source_us;
  std::array<std::string_view, kPositions.size()> position;
  bool has_null_payload = false;
};

Error bad_envelope(std::string_view cause) {
  return data_error("bad-envelope", fmt::format("this is no change event of Debezium's: {}", cause),
                    "deliver the values of one table's topic, with `op` and `after`; for rows "
                    "that are unwrapped already, remove `envelope`");
}

std::string_view unquoted(std::string_view json) {
  return json.starts_with('"') ? json.substr(1, json.size() - 2) : json;
}

error_code read_raw(od::value& value, std::string_view& json) {
  TRY_JSON(value.raw_json().get(json));
  json = trim(json);
  if (json == "null") json = {};
  return simdjson::SUCCESS;
}

// Calls visit(name, value) for each member of an object.
template <class Visit>
error_code for_each_member(simdjson::simdjson_result<od::object> object, const Visit& visit) {
  for (auto result : object) {
    od::field member;
    TRY_JSON(std::move(result).get(member));
    TRY_JSON(visit(member.escaped_key(), member.value()));
  }
  return simdjson::SUCCESS;
}

std::optional<Instant> time_of(const Envelope& event) {
  constexpr Instant kEndOfYear9999 = 253'402'300'800 * kSecond;
  for (const auto& [json, unit] : {std::pair(event.source_us, Duration{1}),
                                   {event.source_ms, kMillisecond},
                                   {event.processed_ms, kMillisecond}}) {
    // Old connectors give 0 for the rows of a snapshot.
    const int64_t count = parse_integer(unquoted(json)).value_or(0);
    if (count > 0 && count < kEndOfYear9999 / unit) return count * unit;
  }
  return {};
}

// Pads the digits at the end of each part, as in 1234 or "mysql-bin.000003".
void append_position(const Envelope& event, std::string& out) {
  constexpr size_t kDigits = 20;
  const size_t start = out.size();
  for (const std::string_view json : event.position) {
    const std::string_view part = unquoted(json);
    if (part.empty() || part.contains('"')) continue;
    // A position with colons is hexadecimal, and of a fixed width.
    const size_t stem = part.contains(':') ? part.size() : part.find_last_not_of("0123456789") + 1;
    out.append(out.size() == start ? "\"" : " ").append(part.substr(0, stem));
    if (stem < part.size()) out.append(kDigits - std::min(kDigits, part.size() - stem), '0');
    out.append(part.substr(stem));
  }
  out += out.size() == start ? "null" : "\"";
}

// Each event is written again as one flat object, which the file's own splitter then takes apart.
class EnvelopeSplitter final : public Splitter {
 public:
  explicit EnvelopeSplitter(RecordFile& file) : file_(file), splitter_(file.splitter()) {}

  Status split(std::string_view record, Fields& out) override {
    // A write by SQL has no envelope.
    if (how_landed(record) == Landed::OwnSpelling) return splitter_->split(record, out);
    out.fields.clear();
    out.evidence = 0;
    out.missing = 0;
    if (record.starts_with(kByteOrderMark)) record.remove_prefix(kByteOrderMark.size());
    origins_.clear();
    Envelope event{.has_null_payload = is_tombstone(record)};
    if (!event.has_null_payload && read(record, event) != simdjson::SUCCESS)
      return fail(bad_json("the record is not one whole object in UTF-8"));
    TRY(flatten(event));
    TRY(splitter_->split(std::string_view(flat_).substr(0, flat_.size() - kPadding), out));
    return event.schema.empty() ? Status() : decode(event.schema, out);
  }

 private:
  error_code read(std::string_view record, Envelope& event) {
    od::document document;
    TRY_JSON(parser_.iterate(record, record.size() + kPadding).get(document));
    TRY_JSON(for_each_member(document.get_object(), [&](std::string_view name, od::value& value) {
      if (name == "schema") return read_raw(value, event.schema);
      if (origin::is_column(name)) return keep_origin(name, value);
      if (name != "payload") return read_member(name, value, event);
      event.has_null_payload = value.raw_json_token().starts_with('n');
      if (event.has_null_payload) return simdjson::SUCCESS;
      return for_each_member(value.get_object(), [&](std::string_view inner, od::value& member) {
        return read_member(inner, member, event);
      });
    }));
    return document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  static error_code read_member(std::string_view name, od::value& value, Envelope& event) {
    if (name == "op") return read_raw(value, event.op);
    if (name == "before") return read_raw(value, event.before);
    if (name == "after") return read_raw(value, event.after);
    if (name == "ts_ms") return read_raw(value, event.processed_ms);
    if (name != "source" || !value.raw_json_token().starts_with('{')) return simdjson::SUCCESS;
    return for_each_member(value.get_object(), [&](std::string_view inner, od::value& member) {
      if (inner == "ts_ms") return read_raw(member, event.source_ms);
      if (inner == "ts_us") return read_raw(member, event.source_us);
      const auto* place = std::ranges::find(kPositions, inner);
      if (place == kPositions.end()) return simdjson::SUCCESS;
      return read_raw(member, event.position[place - kPositions.begin()]);
    });
  }

  error_code keep_origin(std::string_view name, od::value& value) {
    std::string_view json;
    TRY_JSON(read_raw(value, json));
    if (!json.empty()) origins_.append(",\"").append(name).append("\":").append(json);
    return simdjson::SUCCESS;
  }

  Status flatten(const Envelope& event) {
    const std::string_view op = event.has_null_payload ? debezium::kMessage : unquoted(event.op);
    if (op.size() != 1 || !std::string_view("crudtm").contains(op))
      return fail(bad_envelope(op.empty() ? "it has no `op`" : "its `op` is " + in_quotes(op)));
    flat_ = "{";
    if (op != debezium::kTruncate && op != debezium::kMessage) {
      const bool deletes = op == debezium::kDelete;
      const std::string_view row = deletes ? event.before : event.after;
      if (!row.starts_with('{'))
        return fail(bad_envelope(deletes ? "its `before` is no row" : "its `after` is no row"));
      flat_.append(trim(row.substr(1, row.size() - 2)));
      if (flat_.size() > 1) flat_ += ',';
    }
    const std::optional<Instant> time = time_of(event);
    fmt::format_to(std::back_inserter(flat_), R"("{}":"{}","{}":{},"{}":)", debezium::kOp, op,
                   debezium::kTime, time ? '"' + format_instant(*time) + '"' : "null",
                   debezium::kPosition);
    append_position(event, flat_);
    flat_.append(origins_).append("}").append(kPadding, '\0');
    return {};
  }

  // The events of a table nearly all have the same schema.
  Status decode(std::string_view schema, Fields& out) {
    if (schema != schema_) {
      encodings_ = TRY(encodings_in(schema));
      schema_ = schema;
      by_column_.clear();
    }
    decoded_.clear();
    for (Field& field : out.fields) {
      while (by_column_.size() <= field.column) {
        const auto found = encodings_.find(fold_name(file_.column_name(by_column_.size())));
        by_column_.push_back(found != encodings_.end() ? &found->second : nullptr);
      }
      if (const Encoding* encoding = by_column_[field.column]; encoding != nullptr)
        TRY(encoding->decode(field, decoded_.emplace_back()));
    }
    return {};
  }

  RecordFile& file_;
  std::unique_ptr<Splitter> splitter_;
  od::parser parser_;
  std::string origins_;
  std::string flat_;
  std::string schema_;
  Encodings encodings_;
  std::vector<const Encoding*> by_column_;
  std::deque<std::string> decoded_;
};

class EnvelopeFile final : public RecordFileWrapper {
 public:
  using RecordFileWrapper::RecordFileWrapper;

  Result<Next> next(Chunk& chunk) override { return inner_->next(chunk); }
  std::unique_ptr<Splitter> splitter() override {
    return std::make_unique<EnvelopeSplitter>(*inner_);
  }
  std::unique_ptr<GridSplitter> grid_splitter() override { return nullptr; }
};

}  // namespace

bool is_tombstone(std::string_view record) {
  record = trim(record);
  return record.empty() || record == "null";
}

Result<std::unique_ptr<RecordFile>> out_of_envelopes(std::unique_ptr<RecordFile> file) {
  if (!file->has_header()) return std::make_unique<EnvelopeFile>(std::move(file));
  return fail(data_error("wrong-format", "`envelope` is set, but this file is not JSON",
                         "deliver Debezium's events as JSON Lines, or remove `envelope`"));
}

}  // namespace varve::formats
