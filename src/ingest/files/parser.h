// Files to records, and records to documents. Parsers stack: the state machines read from others.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "history/load/file_pass.h"
#include "ingest/files/input.h"
#include "ingest/files/layout.h"
#include "ingest/row.h"

namespace varve::ingest {

struct Record {
  // Its bytes, for an error record. A good record needs them only if it has no `row`, and is then
  // taken as JSON.
  std::string raw;
  Row row;
  bool has_row = false;
  bool is_windows_1252 = false;  // It, or its file's header, was not UTF-8 and was read as that.

  // Byte offsets; or, in formats that have none to give, its number from 1 and the next one's.
  uint64_t offset = 0;
  uint64_t end = 0;

  size_t file = 0;  // Among those of its manifest line.
  size_t type = 0;  // Among its layout's.
  Status status;    // Fails for a bad record.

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

  // False at the end. Fails only if the rest of the file cannot be read.
  virtual Result<bool> next(Record& record) = 0;

  // Before the first record: goes on from the `end` of an earlier one. False if it cannot.
  virtual bool seek(uint64_t /*offset*/) { return false; }

  [[nodiscard]] virtual uint64_t stored_bytes() const = 0;

  // The file that the records come from, if the loader's own readers read it.
  [[nodiscard]] virtual const formats::RecordFile* table() const { return nullptr; }
};

// A parser's failure as its task's: with the file, and a hint that suits a file outside the lake.
Error place_in(Error error, const std::string& url);

using OpenedParser = Result<std::unique_ptr<Parser>>;

// The parser that a layout, or else the object's suffix, calls for. With `lenient`, a file of no
// known format is read as lines. The layout must outlive it.
OpenedParser open_parser(std::unique_ptr<store::ObjectReader> object, const FileLayout& layout,
                         bool lenient);

// The format of a file whose records are its rows, as in the lake. Nothing for any other file.
std::optional<formats::FileType> plain_type(const FileLayout& layout, std::string_view key);

// Opens a file of one of the lake's formats with the loader's own readers.
Result<history::OpenFile> open_table_file(std::unique_ptr<store::ObjectReader> object,
                                          formats::FileType type, const FileLayout& layout);

// Each line that is not blank: as it is if `json`, and otherwise as the member `text`.
std::unique_ptr<Parser> parse_lines(Input input, bool json);

// What lies between each start marker and its end marker. Text between records is passed over.
std::unique_ptr<Parser> parse_marked(Input input, std::span<const RecordType> types);

// The records of a WARC, WAT or WET file that are about one page, as one.
std::unique_ptr<Parser> parse_warc(Input input, bool payload);

// The single-file state machine: each run of records in the layout's order, as one.
std::unique_ptr<Parser> group_records(std::unique_ptr<Parser> records, const FileLayout& layout);

struct Strand {
  const FileRole* role;
  std::unique_ptr<Parser> parser;
  std::string url;
};

// The multiple-file state machine: each record of the first file, with those that match it.
std::unique_ptr<Parser> match_files(std::vector<Strand> strands);

}  // namespace varve::ingest
