// Bytes to records, and records to fields, for every format of the lake.
//
// Reading has two steps so that the second can be skipped: most of a snapshot's records are byte
// for byte yesterday's, and only their boundaries are needed to see that.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/fingerprint.h"
#include "formats/byte_stream.h"
#include "formats/evidence.h"
#include "formats/options.h"
#include "store/object_store.h"

namespace varve::formats {

enum class Format { Csv, Tsv, Json, JsonLines, Parquet };

struct FileType {
  Format format;
  Compression compression;
};

// For a suffix such as "csv.gz", in any case. Nothing if it is not a table's: a PDF, say.
std::optional<FileType> file_type(std::string_view suffix);

// Consecutive whole records of a file. Headers, titles and blank rows are not among them.
struct Chunk {
  using Span = Extent;  // Without the line end.

  Buffer<char> bytes;
  Buffer<Span> spans;
  uint64_t first_record = 1;  // The number in the file of spans[0], from 1.
  uint64_t first_line = 0;    // The line that `first_byte` is on; 0 for a format without lines.
  uint32_t first_byte = 0;    // Where in `bytes` the file's own content starts.
  uint64_t file_bytes = 0;    // How much of the stored file this took, for progress.
  char line_end = '\n';       // The byte by which lines are counted.

  [[nodiscard]] std::string_view record(size_t i) const {
    return {bytes.data() + spans[i].begin, spans[i].size};
  }

  // The line that record i starts on. Slow: for messages.
  [[nodiscard]] uint64_t line_of(size_t i) const;
};

struct Field {
  enum Kind : uint8_t {
    Null,
    Text,    // As a person or a spreadsheet may have spelled it.
    String,  // The same, but a JSON string: it stays one in a json column.
    Plain,   // A number, boolean, date or time in the format's own exact spelling.
    Nested,  // An array or object, as compact JSON with sorted members.
  };

  std::string_view text;  // UTF-8.
  uint32_t column;        // For RecordFile::column_name.
  Kind kind;
};

struct Fields {
  std::vector<Field> fields;  // Each column at most once. Valid until the next split.
  Evidence evidence = 0;
  size_t missing = 0;  // How many fields a CSV record is short of its header.
};

// The code of a bad record that looks like another table's header. The records below it may be in
// the wrong columns, so it cannot be let by as other bad records can.
inline constexpr std::string_view kUnclearHeader = "unclear-header";

// Takes records apart. One for each thread.
class Splitter {
 public:
  virtual ~Splitter() = default;

  // Replaces the content of `out`. `record` must be one of a Chunk's. Fails, with ErrorKind::Data
  // and no place, for a bad record; `out` then holds the fields that could be read.
  virtual Status split(std::string_view record, Fields& out) = 0;
};

// An open file. Safe to use from several threads, which is how one file keeps every core busy.
class RecordFile {
 public:
  virtual ~RecordFile() = default;

  // Gives the caller the next records, reusing the chunk's memory; false at the end. A chunk may be
  // empty. Damage to the file as a whole (cut off, a record past the limit) fails with
  // ErrorKind::Data and a line; other threads then get false.
  virtual Result<bool> next(Chunk& chunk) = 0;

  [[nodiscard]] virtual std::unique_ptr<Splitter> splitter() = 0;

  // True if the columns are all known from the start. In JSON each record names its own, and the
  // count grows as records are split.
  [[nodiscard]] virtual bool has_header() const = 0;
  [[nodiscard]] virtual size_t column_count() const = 0;

  // Without outer spaces. No two of a header's names are equal once folded.
  [[nodiscard]] virtual std::string column_name(uint32_t column) const = 0;

  // All that decides how a record's bytes split: format, dialect, header, reader's version. Equal
  // records of files with equal signatures, read under equal options, have equal fields.
  [[nodiscard]] virtual std::string signature() const = 0;

  // What the file's dialect shows, whatever its records hold.
  [[nodiscard]] virtual Evidence evidence() const = 0;

  // The Checksum of the stored bytes, once next() has given false.
  [[nodiscard]] virtual std::string checksum() const = 0;
};

// Reads as far as the header. Errors of kind Data carry a line; the caller adds the file's name.
// For text, `stream` may be open_stream() of the object, started early but not read from.
Result<std::unique_ptr<RecordFile>> open_records(std::unique_ptr<store::ObjectReader> object,
                                                 FileType type, const ReadOptions& options,
                                                 std::unique_ptr<ByteStream> stream = nullptr);

// Whether a file that starts so is read as an array of rows, though its suffix says JSON Lines.
bool is_array_of_objects(std::string_view head);

// What `records` could be set to for a JSON file: the paths of its arrays of objects.
Result<std::vector<std::string>> find_json_rows(std::unique_ptr<store::ObjectReader> object,
                                                Compression compression);

// A usage error if an option has a value that no reader knows, such as an encoding.
Status check_options(const ReadOptions& options);

}  // namespace varve::formats
