#include "ingest/files/parser.h"

#include <algorithm>

#include "base/text.h"
#include "formats/json/reader.h"
#include "formats/records.h"
#include "formats/text/encoding.h"
#include "formats/values/parser.h"

namespace varve::ingest {
namespace {

// Reads any format of the lake, through the loader's own readers.
class TableParser final : public Parser {
 public:
  TableParser(std::unique_ptr<formats::RecordFile> file, bool is_text, const FileLayout& layout)
      : file_(std::move(file)),
        splitter_(file_->splitter()),
        is_text_(is_text),
        layout_(layout),
        values_(layout.options, {}) {}

  Result<Next> next(Record& record) override {
    while (place_ == chunk_.spans.size()) {
      if (TRY(file_->next(chunk_)) == Next::End) return Next::End;
      place_ = 0;
      stored_ += chunk_.file_bytes;
    }
    record.reset(chunk_.first_record + place_);
    record.end = record.offset + 1;
    record.status = splitter_->split(chunk_.record(place_), fields_);
    record.is_windows_1252 = ((fields_.evidence | file_->evidence()) & formats::kWindows1252) != 0;
    if (record.status && fields_.missing > 0 && !layout_.pad_short_rows)
      record.status = fail(load::short_row(fields_.missing));
    for (const formats::Field& field : fields_.fields) add(field, record);
    if (!record.status) {
      if (is_text_) record.raw = file_->as_written(chunk_.record(place_));
      record.status.error().line = chunk_.line_of(place_);
    }
    record.has_row = true;
    ++place_;
    return Next::Ready;
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return stored_; }

  [[nodiscard]] const formats::RecordFile* table() const override { return file_.get(); }

 private:
  void add(formats::Field field, Record& record) {
    while (names_.size() <= field.column) {
      names_.push_back(file_->column_name(names_.size()));
      is_json_.push_back(std::ranges::contains(layout_.json_columns, fold_case(names_.back())));
      is_bare_number_.push_back(
          std::ranges::contains(layout_.bare_numbers, fold_case(names_.back())));
    }
    if (is_bare_number_[field.column]) formats::drop_percent(field, fraction_);
    if (field.kind == formats::Field::Text && is_json_[field.column]) read_json(field, record);
    record.row.add_field(names_[field.column], field);
  }

  // Text that is not JSON would land as a JSON string, and no load could tell that it is bad.
  void read_json(formats::Field& field, Record& record) {
    constexpr Type kJson{Type::Json};
    formats::Evidence unused = 0;
    const formats::Value value = values_.parse(kJson, field, unused);
    if (value.state == formats::Value::Good) {
      field = {value.cell, field.column, formats::Field::Nested};
    } else if (value.state == formats::Value::Null || layout_.null_bad_json) {
      field.kind = formats::Field::Null;
    } else if (layout_.refuse_bad_json && record.status) {
      record.status = fail(values_.explain(names_[field.column], kJson, field, true));
    }
  }

  std::unique_ptr<formats::RecordFile> file_;
  std::unique_ptr<formats::Splitter> splitter_;
  bool is_text_;
  const FileLayout& layout_;
  formats::ValueParser values_;
  formats::Chunk chunk_;
  size_t place_ = 0;
  formats::Fields fields_;
  std::vector<std::string> names_;
  std::vector<bool> is_json_;
  std::vector<bool> is_bare_number_;
  std::string fraction_;
  uint64_t stored_ = 0;
};

// Returns the suffix without any compression, such as "jsonl" for "a/b.2022.jsonl.gz".
std::string suffix_of(std::string_view key) {
  if (formats::compression_of(key) != formats::Compression::None)
    key = key.substr(0, key.rfind('.'));
  return ascii_lower(key.substr(key.find_last_of("./") + 1));
}

// Tells whether JSON Lines can be cut at each line feed, which gives byte offsets and lets a task
// seek.
bool is_plain_text(std::string_view head, const formats::ReadOptions& options) {
  const std::string encoding = formats::choose_encoding(head.substr(0, 16), options.encoding);
  return (encoding.empty() || encoding == formats::kUtf8Name) &&
         (head.contains('\n') || !head.contains('\r')) &&
         !formats::is_one_document(head.substr(
             head.starts_with(formats::kByteOrderMark) ? formats::kByteOrderMark.size() : 0));
}

OpenedParser open_table(std::unique_ptr<store::ObjectReader> object, formats::FileType type,
                        const FileLayout& layout) {
  if (type.format->is_json_lines && !layout.options.reshapes_lines()) {
    Input input = TRY(Input::open(std::move(object)));
    TRY(input.has_at_least(1));
    if (is_plain_text(input.window(), layout.options)) return parse_lines(std::move(input), true);
    object = std::move(input).release();
  }
  auto file = TRY(open_table_file(std::move(object), type, layout));
  return std::make_unique<TableParser>(std::move(file.records), type.format->is_text, layout);
}

std::string format_of(const FileLayout& layout, std::string_view key) {
  return layout.format.empty() ? suffix_of(key) : layout.format;
}

// The dataset's format overrules the table's.
std::optional<formats::FileType> type_of(const FileLayout& layout, std::string_view key) {
  if (layout.format.empty()) return formats::file_type(suffix_of(key), layout.options);
  return formats::file_type(layout.format);
}

OpenedParser open_records(std::unique_ptr<store::ObjectReader> object, const FileLayout& layout,
                          bool lenient) {
  if (!layout.types.empty() && layout.type_field.empty())
    return parse_marked(TRY(Input::open(std::move(object))), layout.types);
  const std::string format = format_of(layout, object->info().key);
  if (const auto type = type_of(layout, object->info().key))
    return open_table(std::move(object), *type, layout);
  if (format == kWarcFormat || format == "wat" || format == "wet")
    return parse_warc(TRY(Input::open(std::move(object))), layout.payload);
  if (format == kLinesFormat || lenient)
    return parse_lines(TRY(Input::open(std::move(object))), false);
  return fail(data_error("unknown-format", "the file's suffix names no format",
                         "set readConnector.format, or describe its records with markers"));
}

}  // namespace

void Record::reset(uint64_t at) {
  raw.clear();
  row.clear();
  has_row = is_windows_1252 = false;
  offset = end = at;
  file = type = 0;
  status = {};
}

void Record::fill_row(ObjectSplitter& splitter) {
  if (has_row || !status) return;
  const auto fields = splitter.split(raw);
  if (!fields) {
    status = fail(fields.error());
    return;
  }
  for (const formats::Field& field : *fields) row.add_field(splitter.name(field.column), field);
  has_row = true;
}

Error place_in(Error error, const std::string& url) {
  // The hints of these name a setting. The others speak of the lake's versions.
  constexpr std::string_view kMendedBySettings[] = {
      "ambiguous-number", "ambiguous-date",  "mixed-encoding", "no-header",
      "unclear-header",   "changed-columns", "missing-column", "reserved-column",
      "no-records",       "no-sheet",        "no-member",      "convert-failed"};
  if (error.file.empty()) error.file = url;
  if (error.kind != ErrorKind::Data || error.code == "unknown-format") return error;
  error.hint = std::ranges::contains(kMendedBySettings, error.code)
                   ? error.hint + "; then `varve redrive`"
                   : "mend the file, then `varve redrive`";
  return error;
}

std::optional<formats::FileType> plain_type(const FileLayout& layout, std::string_view key) {
  return layout.types.empty() ? type_of(layout, key) : std::nullopt;
}

Result<load::OpenFile> open_table_file(std::unique_ptr<store::ObjectReader> object,
                                       formats::FileType type, const FileLayout& layout) {
  if (type.format->is_json_lines) {
    Input input = TRY(Input::open(std::move(object)));
    type.compression = input.compression();
    object = std::move(input).release();
  } else if (type.compression == formats::Compression::None) {
    type.compression = formats::compression_of(object->info().key);
  }
  return load::open_file(std::move(object), type, layout.options);
}

OpenedParser open_parser(std::unique_ptr<store::ObjectReader> object, const FileLayout& layout,
                         bool lenient) {
  auto records = TRY(open_records(std::move(object), layout, lenient));
  if (!layout.grouped) return records;
  return group_records(std::move(records), layout);
}

}  // namespace varve::ingest
