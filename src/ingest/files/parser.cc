#include "ingest/files/parser.h"

#include <algorithm>

#include "base/text.h"
#include "formats/encoding.h"
#include "formats/records.h"

namespace varve::ingest {
namespace {

using formats::Format;

// Any format of the lake, through the loader's own readers.
class TableParser final : public Parser {
 public:
  TableParser(std::unique_ptr<formats::RecordFile> file, bool is_text, const FileLayout& layout)
      : file_(std::move(file)), splitter_(file_->splitter()), is_text_(is_text), layout_(layout) {}

  Result<bool> next(Record& record) override {
    while (place_ == chunk_.spans.size()) {
      if (!TRY(file_->next(chunk_))) return false;
      place_ = 0;
      stored_ += chunk_.file_bytes;
    }
    record.reset(chunk_.first_record + place_);
    record.end = record.offset + 1;
    record.status = splitter_->split(chunk_.record(place_), fields_);
    if (record.status && fields_.missing > 0 && !layout_.pad_short_rows) {
      record.status = fail(data_error(
          "short-row", "the record is " + counted(fields_.missing, "field") + " short", ""));
    }
    if (!record.status) {
      if (is_text_) record.raw = chunk_.record(place_);
      record.status.error().line = chunk_.line_of(place_);
    }
    for (const formats::Field& field : fields_.fields) add(field, record.row);
    record.has_row = true;
    ++place_;
    return true;
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return stored_; }

 private:
  void add(formats::Field field, Row& row) {
    while (names_.size() <= field.column) {
      names_.push_back(file_->column_name(names_.size()));
      is_json_.push_back(std::ranges::contains(layout_.json_columns, fold_name(names_.back())));
    }
    if (field.kind == formats::Field::Text && is_json_[field.column])
      field.kind = formats::Field::Plain;
    row.add_field(names_[field.column], field);
  }

  std::unique_ptr<formats::RecordFile> file_;
  std::unique_ptr<formats::Splitter> splitter_;
  bool is_text_;
  const FileLayout& layout_;
  formats::Chunk chunk_;
  size_t place_ = 0;
  formats::Fields fields_;
  std::vector<std::string> names_;
  std::vector<bool> is_json_;
  uint64_t stored_ = 0;
};

// Without any compression: "jsonl" for "a/b.2022.jsonl.gz".
std::string suffix_of(std::string_view key) {
  if (formats::compression_of(key) != formats::Compression::None)
    key = key.substr(0, key.rfind('.'));
  return ascii_lower(key.substr(key.find_last_of("./") + 1));
}

// JSON Lines that can be cut at each line feed, which gives byte offsets and lets a task seek.
bool is_plain_text(std::string_view head, const formats::ReadOptions& options) {
  const std::string encoding = formats::choose_encoding(head.substr(0, 16), options.encoding);
  return (encoding.empty() || encoding == formats::kUtf8Name) &&
         (head.contains('\n') || !head.contains('\r'));
}

OpenedParser open_table(std::unique_ptr<store::ObjectReader> object, formats::FileType type,
                        const FileLayout& layout) {
  if (type.format == Format::JsonLines) {
    Input input = TRY(Input::open(std::move(object)));
    TRY(input.need(1));
    if (is_plain_text(input.window(), layout.options)) return parse_lines(std::move(input), true);
    object = std::move(input).release();
  }
  if (type.compression == formats::Compression::None)
    type.compression = formats::compression_of(object->info().key);
  return std::make_unique<TableParser>(
      TRY(formats::open_records(std::move(object), type, layout.options)),
      type.format != Format::Parquet, layout);
}

OpenedParser open_records(std::unique_ptr<store::ObjectReader> object, const FileLayout& layout,
                          bool lenient) {
  if (!layout.types.empty() && layout.type_field.empty())
    return parse_marked(TRY(Input::open(std::move(object))), layout.types);
  const std::string format = layout.format.empty() ? suffix_of(object->info().key) : layout.format;
  if (const auto type = formats::file_type(format))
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
  has_row = false;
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
  if (error.file.empty()) error.file = url;
  if (error.kind == ErrorKind::Data && error.code != "unknown-format")
    error.hint = "mend the file, then `varve redrive`";
  return error;
}

OpenedParser open_parser(std::unique_ptr<store::ObjectReader> object, const FileLayout& layout,
                         bool lenient) {
  auto records = TRY(open_records(std::move(object), layout, lenient));
  if (!layout.grouped) return records;
  return group_records(std::move(records), layout);
}

}  // namespace varve::ingest
