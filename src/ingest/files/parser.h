// Files to records, and records to documents. Parsers stack: the state machines read from others.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/format.h"
#include "ingest/files/input.h"
#include "ingest/files/layout.h"
#include "ingest/row.h"
#include "load/file_pass.h"

namespace varve::ingest {

struct Record {
  // These are the record's bytes, kept for an error record. A good record needs them only if it has
  // no `row`, and they are then taken as JSON.
  std::string raw;
  Row row;
  bool has_row = false;
  // The record, or its file's header, was not UTF-8 and was read as Windows-1252.
  bool is_windows_1252 = false;

  // These are byte offsets. In a format that has none, they are the record's number, from 1, and
  // the next one's.
  uint64_t offset = 0;
  uint64_t end = 0;

  size_t file = 0;  // It is an index into the files of the manifest line.
  size_t type = 0;  // It is an index into the layout's types.
  Status status;    // It holds an error if the record is bad.

  // Makes it an empty, good record, keeping its memory.
  void reset(uint64_t at);

  [[nodiscard]] std::string_view text() const {
    return has_row && (status || raw.empty()) ? row.object() : raw;
  }

  // Makes sure that a good record has a row; one that cannot becomes bad.
  void fill_row(ObjectSplitter& splitter);
};

class Parser {
 public:
  virtual ~Parser() = default;

  // Fails only if the rest of the file cannot be read.
  virtual Result<Next> next(Record& record) = 0;

  // Resumes from the `end` of a record that was read earlier, or returns false if it cannot. Call
  // it only before the first record.
  virtual bool seek(uint64_t /*offset*/) { return false; }

  [[nodiscard]] virtual uint64_t stored_bytes() const = 0;

  // Returns the file that the records come from, if the loader's own readers read it.
  [[nodiscard]] virtual const formats::RecordFile* table() const { return nullptr; }
};

// Turns a parser's failure into its task's, by adding the file and a hint that suits a file outside
// the lake.
Error place_in(Error error, const std::string& url);

using OpenedParser = Result<std::unique_ptr<Parser>>;

// Opens the parser that a layout, or else the object's suffix, calls for. With `lenient`, a file of
// no known format is read as lines. The layout must outlive the parser.
OpenedParser open_parser(std::unique_ptr<store::ObjectReader> object, const FileLayout& layout,
                         bool lenient);

// Returns the format of a file whose records are its rows, as in the lake, or nothing for any other
// file.
std::optional<formats::FileType> plain_type(const FileLayout& layout, std::string_view key);

// Opens a file of one of the lake's formats with the loader's own readers.
Result<load::OpenFile> open_table_file(std::unique_ptr<store::ObjectReader> object,
                                       formats::FileType type, const FileLayout& layout);

// Makes a record of each line that is not blank. The line is taken as it is if `json` is set, and
// otherwise as the member `text`.
std::unique_ptr<Parser> parse_lines(Input input, bool json);

// Makes a record of what lies between each start marker and its end marker. Text between records is
// passed over.
std::unique_ptr<Parser> parse_marked(Input input, std::span<const RecordType> types);

// Makes one record out of all those in a WARC, WAT or WET file that are about one page.
std::unique_ptr<Parser> parse_warc(Input input, bool payload);

// Makes one record out of each run of records in the layout's order. This is the single-file state
// machine.
std::unique_ptr<Parser> group_records(std::unique_ptr<Parser> records, const FileLayout& layout);

struct MatchedFile {
  const FileRole* role;
  std::unique_ptr<Parser> parser;
  std::string url;
};

// Joins each record of the first file with those of the others that match it. This is the
// multiple-file state machine.
std::unique_ptr<Parser> match_files(std::vector<MatchedFile> matched_files);

}  // namespace varve::ingest
