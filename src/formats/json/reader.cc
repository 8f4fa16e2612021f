#include "formats/json/reader.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "formats/json/framer.h"
#include "formats/json/object_splitter.h"
#include "formats/json/splitter.h"
#include "formats/text/encoding.h"
#include "formats/text/line_reader.h"

namespace varve::formats {
namespace {

constexpr size_t kHeadBytes = size_t{128} << 10;
constexpr size_t kLongestFirstLine = size_t{4} << 20;
constexpr std::string_view kUsualRecords = "records";

char line_end_of(std::string_view head) {
  return !head.contains('\n') && head.contains('\r') ? '\r' : '\n';
}

// Spark and others give JSON Lines the suffix .json.
bool has_object_a_line(std::string_view head) {
  head = trim(head);
  const size_t end = head.find_first_of("\r\n");
  return head.starts_with('{') && end != head.npos && trim(head.substr(0, end)).ends_with('}') &&
         trim(head.substr(end)).starts_with('{');
}

bool is_array_of_objects(std::string_view head) {
  head = trim(head);
  return head.starts_with('[') && trim(head.substr(1)).starts_with('{');
}

// Tells whether the text starts with objects that do not each have a line to themselves.
bool has_objects_back_to_back(std::string_view head) {
  Buffer<Chunk::Span> rows;
  const bool is_sound = JsonFramer::back_to_back().feed(head, 0, rows).has_value();
  const auto breaks = [&](size_t from, size_t to) {
    return head.substr(from, to - from).find_first_of("\r\n") != head.npos;
  };
  for (size_t i = 0; i < rows.size() && is_sound; ++i) {
    const size_t end = rows[i].begin + rows[i].size, next = head.find('{', end);
    if (next != head.npos && (breaks(rows[i].begin, end) || !breaks(end, next))) return true;
  }
  return false;
}

// Tells whether a file that is one object on one line is a row, as in a part with a single line. It
// could as well be a wrapper around rows, or a service's error, so its members must tell.
bool is_single_row(std::string_view text, const ReadOptions& options) {
  text = trim(text);
  if (!text.ends_with('}') || text.contains('\n') || text.contains('\r')) return false;
  ObjectSplitter splitter(/*known_utf8=*/false);
  const auto members = splitter.split(text);
  if (!members) return false;

  std::vector<std::string> names;
  size_t known = 0;
  for (const Field& member : *members) {
    const std::string& name = names.emplace_back(fold_case(splitter.name(member.column)));
    const bool is_array = member.kind == Field::Nested && member.text.starts_with('[');
    if (is_array && name == kUsualRecords) return false;
    if (options.knows(name)) {
      ++known;
    } else if (member.kind == Field::Nested &&
               (member.text.contains("[{") || member.text.contains("[]") ||
                member.text.starts_with("[["))) {
      return false;
    }
  }
  const auto is_named = [&](const std::vector<std::string>& spellings) {
    return std::ranges::find_first_of(names, spellings) != names.end();
  };
  return !names.empty() && std::ranges::all_of(options.header_names, is_named) &&
         (known > 0 || options.known_names.empty());
}

class JsonLinesFile final : public JsonRecords {
 public:
  JsonLinesFile(std::unique_ptr<TextSource> source, char line_end, const ReadOptions& options)
      : JsonRecords(source->known_utf8()),
        lines_(std::move(source),
               {.syntax = {.delimiter = ' ', .line_end = line_end, .quoting = false},
                .closer = '}',
                .takes_null = options.is_debezium,
                .footer_rows = options.footer_rows}) {}

  Result<Next> next(Chunk& chunk) override { return lines_.next(chunk); }
  Result<Cut> keep_to(Piece piece) override { return lines_.keep_to(piece); }
  [[nodiscard]] std::string checksum() const override { return lines_.source().checksum(); }

 private:
  LineReader lines_;
};

// One thread at a time finds rows, while the others split theirs.
class JsonFile final : public JsonRecords {
 public:
  JsonFile(std::unique_ptr<TextSource> source, JsonFramer framer, char line_end)
      : JsonRecords(source->known_utf8(), framer.is_keyed()),
        source_(std::move(source)),
        framer_(std::move(framer)),
        line_end_(line_end) {}

  Result<Next> next(Chunk& chunk) override {
    const std::scoped_lock lock(mutex_);
    if (failed_) return Next::End;
    auto more = read(chunk);
    failed_ = !more;
    if (more) return more;
    const size_t done = chunk.spans.empty() ? 0 : chunk.spans[chunk.spans.size() - 1].begin;
    return fail(std::move(more).error().at({}, line_ + lines_in(text_.bytes().substr(0, done))));
  }

  [[nodiscard]] std::string checksum() const override { return source_->checksum(); }
  [[nodiscard]] const JsonFramer& framer() const { return framer_; }

 private:
  [[nodiscard]] uint64_t lines_in(std::string_view text) const {
    return std::ranges::count(text, line_end_);
  }

  Result<Next> read(Chunk& chunk) {
    chunk.spans.clear();
    const size_t carried = text_.size();
    auto block = source_->read(text_);
    if (!block) return Next::End;
    TRY(std::move(block->status));
    const size_t rest = TRY(framer_.feed(text_.bytes(), carried, chunk.spans));
    if (block->last) TRY(framer_.finish());

    chunk.file_bytes = block->stored_bytes;
    chunk.first_record = next_record_;
    chunk.first_line = line_;
    chunk.first_byte = 0;
    chunk.line_end = line_end_;
    next_record_ += chunk.spans.size();
    if (rest == 0) return Next::Ready;
    line_ += lines_in(text_.bytes().substr(0, rest));
    chunk.bytes.swap(text_);
    text_.clear();
    text_.append(chunk.bytes.bytes().substr(rest));
    std::fill_n(chunk.bytes.extend(kPadding), kPadding, '\0');
    return Next::Ready;
  }

  std::mutex mutex_;
  std::unique_ptr<TextSource> source_;
  JsonFramer framer_;
  char line_end_;
  Buffer<char> text_;  // Between calls, it holds the unfinished row.
  uint64_t line_ = 1;  // That row starts on this line.
  uint64_t next_record_ = 1;
  bool failed_ = false;
};

OpenedFile open_lines(std::unique_ptr<TextSource> source, const ReadOptions& options) {
  const std::string_view head = TRY(source->peek(kHeadBytes));
  const char line_end = line_end_of(head);
  const bool is_laid_out = options.is_debezium && trim(head.substr(0, head.find('\n'))) == "{";
  if (!is_one_document(head) && !is_laid_out)
    return std::make_unique<JsonLinesFile>(std::move(source), line_end, options);
  return std::make_unique<JsonFile>(
      std::move(source), is_array_of_objects(head) ? JsonFramer("") : JsonFramer::back_to_back(),
      line_end);
}

}  // namespace

bool is_one_document(std::string_view head) {
  return is_array_of_objects(head) || has_objects_back_to_back(head);
}

OpenedFile open_json_lines(StoredFile file, const ReadOptions& options) {
  return open_lines(TRY(TextSource::open(std::move(file), options.encoding)), options);
}

OpenedFile open_json(StoredFile file, const ReadOptions& options) {
  auto source = TRY(TextSource::open(std::move(file), options.encoding));
  std::string_view head = TRY(source->peek(kHeadBytes));
  if (options.records.empty() && options.is_debezium) return open_lines(std::move(source), options);
  if (options.records.empty() && trim(head).starts_with('{')) {
    if (!head.contains('\n')) head = TRY(source->peek(kLongestFirstLine));
    if (has_objects_back_to_back(head))
      return std::make_unique<JsonFile>(std::move(source), JsonFramer::back_to_back(),
                                        line_end_of(head));
    if (has_object_a_line(head) || is_single_row(head, options))
      return open_lines(std::move(source), options);
  }
  return std::make_unique<JsonFile>(
      std::move(source),
      JsonFramer(options.records.empty() ? std::string(kUsualRecords) : options.records),
      line_end_of(head));
}

Result<std::vector<std::string>> find_json_rows(StoredFile stored) {
  // No member has this name, so every array is passed over, and the search is expected to fail.
  JsonFile file(TRY(TextSource::open(std::move(stored), "")), JsonFramer("\""), '\n');
  Chunk chunk;
  Result<Next> more = Next::Ready;
  while (more == Next::Ready) more = file.next(chunk);
  if (!more && more.error().kind != ErrorKind::Data) return fail(std::move(more).error());
  return file.framer().other_paths();
}

}  // namespace varve::formats
