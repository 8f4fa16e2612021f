// The formats that a table's files can have. A new one is a folder with a RecordFile and a function
// that opens it, and a line in the table in format.cc.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

// A file that is yet to be read.
struct StoredFile {
  std::unique_ptr<store::ObjectReader> object;
  Compression compression;
  // It is open_stream() of the object if reading was started early, and otherwise null.
  std::unique_ptr<ByteStream> stream;
};

using OpenedFile = Result<std::unique_ptr<RecordFile>>;

struct Format {
  std::string_view suffix;
  std::string_view name;  // Messages call it this.

  // Reads as far as the header. Errors of kind Data carry a line if the format has lines.
  OpenedFile (*open)(StoredFile file, const ReadOptions& options);

  // Text is read from first byte to last, and its records can be shown to a person. Any other
  // format is taken to be read in ranges and to be compressed inside.
  bool is_text = true;

  // Each record is a JSON object on a line of its own, as in the files that Varve lands.
  bool is_json_lines = false;

  // A smaller piece would not repay what its reader must read to open the file. The default is for
  // a format that has no RecordFile::keep_to.
  uint64_t least_piece = ~uint64_t{0};
};

struct FileType {
  const Format* format;
  Compression compression;

  // Tells whether its records take many times the room of its stored bytes.
  [[nodiscard]] bool is_packed() const {
    return compression != Compression::None || !format->is_text;
  }
};

// Looks up a suffix such as "csv.gz", in any case. It returns nothing if the suffix is not a
// table's.
std::optional<FileType> file_type(std::string_view suffix);

// These are for messages: each format's usual suffix, and "CSV, TSV, … or Parquet".
std::vector<std::string> usual_suffixes();
std::string format_names();

// Opens a file with its format's reader. The caller adds the file's name to an error.
OpenedFile open_records(std::unique_ptr<store::ObjectReader> object, FileType type,
                        const ReadOptions& options, std::unique_ptr<ByteStream> stream = nullptr);

}  // namespace varve::formats
