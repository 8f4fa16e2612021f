// Bytes to records, and records to fields, for every format of the lake.
//
// Reading has two steps so that the second can be skipped: most of a snapshot's records are byte
// for byte yesterday's, and only their boundaries are needed to see that.
#pragma once

#include <cstdint>
#include <functional>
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

  struct Place {
    uint64_t record;
    uint64_t line : 63;
    bool is_unended : 1 = false;
  };

  Buffer<char> bytes;
  Buffer<Span> spans;
  Buffer<Hash128> fingerprints;  // Only RecordFile::next_wanted sets these.
  // A task of a split load gets only some of a file's records. These then say where each one was.
  Buffer<Place> places;
  uint64_t first_record = 1;  // It is the number in the file of spans[0], counting from 1.
  // It is the line that `first_byte` is on, or 0 for a format without lines.
  uint64_t first_line = 0;
  uint32_t first_byte = 0;   // The file's own content starts at this offset in `bytes`.
  uint32_t added_bytes = 0;  // So many at the end of `bytes` are not the file's own content.
  uint64_t file_bytes = 0;   // The chunk took this many stored bytes. It is used to show progress.
  char line_end = '\n';      // Lines are counted by this byte.

  [[nodiscard]] std::string_view record(size_t i) const {
    return {bytes.data() + spans[i].begin, spans[i].size};
  }

  [[nodiscard]] uint64_t number_of(size_t i) const {
    return places.empty() ? first_record + i : places[i].record;
  }

  // Tells whether the file stops in this record, with no line end, as one that was cut short does.
  [[nodiscard]] bool is_unended(size_t i) const;

  // Returns the line that record i starts on. It is slow, so use it only for messages.
  [[nodiscard]] uint64_t line_of(size_t i) const;

  // Fills `places`, so that spans can be moved. Only the records at `wanted` get their lines.
  void fix_places(std::span<const uint32_t> wanted);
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
  size_t missing = 0;       // A CSV record has this many fewer fields than its header.
  bool may_be_two = false;  // A bad CSV record has as many fields as two that lost their line end.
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

class Grid;

// Takes several records apart at once (grid.h). Each thread needs its own.
class GridSplitter {
 public:
  virtual ~GridSplitter() = default;

  // Gives each record the fields and evidence that Splitter::split would, or leaves it out. It must
  // leave out any for which that fails. The fields are valid until the next call.
  virtual void split(std::span<const std::string_view> records, Grid& grid) = 0;
};

// Takes the fingerprints of a chunk's records, and returns the positions of those that are wanted.
using Sieve = std::function<std::span<const uint32_t>(std::span<const Hash128> fingerprints)>;

// Some of a file's stored bytes. It starts at a multiple of Checksum::kBlock.
struct Piece {
  uint64_t begin = 0;
  uint64_t end = 0;
};

enum class Cut { Made, Impossible };

// An open file. It is safe to use from several threads, which is how one file keeps every core
// busy.
class RecordFile {
 public:
  virtual ~RecordFile() = default;

  // Gives the caller the next records, reusing the chunk's memory. A chunk may be
  // empty. Damage to the file as a whole (cut off, a record past the limit) fails with
  // ErrorKind::Data and a line; other threads then get Next::End.
  virtual Result<Next> next(Chunk& chunk) = 0;

  // Does the same, and passes the chunk through `sieve` unless it is empty. Only the records that
  // are wanted need have their bytes. Equal records of files with equal signatures get equal
  // fingerprints under one salt.
  virtual Result<Next> next_wanted(Chunk& chunk, Hash128 salt, const Sieve& sieve);

  // Makes next() give only about the records that lie in the piece, so that machines can share a
  // file. Together, pieces that cover the file give each record once, unless one of them but the
  // last fails. A later piece counts its lines from 1, and none has a checksum. Call it before
  // next(). Whether a cut is possible does not depend on the piece.
  virtual Result<Cut> keep_to(Piece /*piece*/) { return Cut::Impossible; }

  [[nodiscard]] virtual std::unique_ptr<Splitter> splitter() = 0;

  // Returns null if the format has none, which only makes it slower to load.
  [[nodiscard]] virtual std::unique_ptr<GridSplitter> grid_splitter() { return nullptr; }

  // Returns true if the columns are all known from the start. In JSON each record names its own,
  // and the count grows as records are split.
  [[nodiscard]] virtual bool has_header() const = 0;
  [[nodiscard]] virtual size_t column_count() const = 0;

  // Returns the name without outer spaces. No two of a header's names are equal once folded,
  // unless the header was guessed.
  [[nodiscard]] virtual std::string column_name(uint32_t column) const = 0;

  // Returns the part of one of a Chunk's records that came from the file, to show to a person.
  [[nodiscard]] virtual std::string_view as_written(std::string_view record) const {
    return record;
  }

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
