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
  Compression compression = Compression::None;
  // If it is set, it gives the file's bytes in place of the object: reading was started early, or
  // the file is inside the object.
  std::unique_ptr<ByteStream> stream;

  // Returns the decompressed bytes. The object must outlive them.
  std::unique_ptr<ByteStream> take_stream() {
    return stream ? std::move(stream) : open_stream(*object, compression);
  }
};

// Returns the decompressed bytes for reading out of order, from a temporary file if need be.
Result<std::unique_ptr<store::ObjectReader>> seekable(StoredFile file);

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
// table's. A table's `format` overrules all of it but a compression or a zip.
std::optional<FileType> file_type(std::string_view suffix, std::string_view format = {});

// Does the same by a table's `format` and `convert`.
std::optional<FileType> file_type(std::string_view suffix, const ReadOptions& options);

// Returns the suffix that a file's first bytes call for, such as "parquet" or "gz". It is empty for
// text.
std::string_view suffix_by_content(std::string_view head);

// Returns a file's suffix, such as "csv.gz" for "Export 1.2.CSV.gz". It is empty if the name has
// none.
std::string suffix_of(std::string_view file_name);

Error unknown_format(std::string_view suffix);

// Returns each format's usual suffix, for a message.
std::vector<std::string> usual_suffixes();

// Opens a file with its format's reader, and leaves out its footer.
OpenedFile open_content(StoredFile file, const Format& format, const ReadOptions& options);

// Does the same for a file of the lake or a source of `ingest`, takes its rows out of their
// envelopes, and adds the derived columns. A file that Varve landed is read as JSON Lines, whatever
// the options say. The caller adds the file's name to an error.
OpenedFile open_records(std::unique_ptr<store::ObjectReader> object, FileType type,
                        const ReadOptions& options, std::unique_ptr<ByteStream> stream = nullptr);

// Tells whether open_records took the file only because the options say that it may be empty.
bool is_empty_part(const RecordFile& file);

}  // namespace varve::formats
