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
#include "formats/bytes/stream.h"
#include "formats/options.h"
#include "formats/values/evidence.h"
#include "store/object_store.h"

namespace varve::formats {

// Consecutive whole records of a file. Headers, titles and blank rows are not among them.
struct Chunk {
  using Span = Extent;  // A span leaves out the line end.

  Buffer<char> bytes;
  Buffer<Span> spans;
  uint64_t first_record = 1;  // It is the number in the file of spans[0], counting from 1.
  // It is the line that `first_byte` is on, or 0 for a format without lines.
  uint64_t first_line = 0;
  uint32_t first_byte = 0;  // The file's own content starts at this offset in `bytes`.
  uint64_t file_bytes = 0;  // The chunk took this many stored bytes. It is used to show progress.
  char line_end = '\n';     // Lines are counted by this byte.

  [[nodiscard]] std::string_view record(size_t i) const {
    return {bytes.data() + spans[i].begin, spans[i].size};
  }

  // Returns the line that record i starts on. It is slow, so use it only for messages.
  [[nodiscard]] uint64_t line_of(size_t i) const;
};

struct Field {
  enum Kind : uint8_t {
    Null,
    Text,    // The value may be spelled as a person or a spreadsheet would.
    String,  // It is read like Text, but came as a JSON string and stays one in a json column.
    Plain,   // It is a number, boolean, date or time in the format's own exact spelling.
    Nested,  // It is an array or object, as compact JSON with sorted members.
  };

  std::string_view text;  // It is UTF-8.
  uint32_t column;        // RecordFile::column_name gives its name.
  Kind kind;
};

struct Fields {
  std::vector<Field> fields;  // No column occurs twice. The fields are valid until the next split.
  Evidence evidence = 0;
  size_t missing = 0;  // A CSV record has this many fewer fields than its header.
};

// The code of a bad record that looks like another table's header. The records below it may be in
// the wrong columns, so it cannot be let by as other bad records can.
inline constexpr std::string_view kUnclearHeader = "unclear-header";

// Takes records apart into fields. Each thread needs its own.
class Splitter {
 public:
  virtual ~Splitter() = default;

  // Replaces the content of `out`. `record` must be one of a Chunk's. Fails, with ErrorKind::Data
  // and no place, for a bad record; `out` then holds the fields that could be read.
  virtual Status split(std::string_view record, Fields& out) = 0;
};

// An open file. It is safe to use from several threads, which is how one file keeps every core
// busy.
class RecordFile {
 public:
  virtual ~RecordFile() = default;

  // Gives the caller the next records, reusing the chunk's memory. A chunk may be
  // empty. Damage to the file as a whole (cut off, a record past the limit) fails with
  // ErrorKind::Data and a line; other threads then get Next::End.
  virtual Result<Next> next(Chunk& chunk) = 0;

  [[nodiscard]] virtual std::unique_ptr<Splitter> splitter() = 0;

  // Returns true if the columns are all known from the start. In JSON each record names its own,
  // and the count grows as records are split.
  [[nodiscard]] virtual bool has_header() const = 0;
  [[nodiscard]] virtual size_t column_count() const = 0;

  // Returns the name without outer spaces. No two of a header's names are equal once folded.
  [[nodiscard]] virtual std::string column_name(uint32_t column) const = 0;

  // Describes all that decides how a record's bytes split: format, dialect, header, reader's
  // version. Equal records of files with equal signatures, read under equal options, have equal
  // fields.
  [[nodiscard]] virtual std::string signature() const = 0;

  // Returns the evidence that the file's dialect gives, apart from that of its records.
  [[nodiscard]] virtual Evidence evidence() const = 0;

  // Returns the Checksum of the stored bytes, once next() has given Next::End.
  [[nodiscard]] virtual std::string checksum() const = 0;
};

}  // namespace varve::formats
