// How a dataset says its files are laid out: the fields of readConnector that the parsers follow.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/options.h"
#include "ingest/dataset_fields.h"

namespace re2 {
class RE2;
}

namespace varve::ingest {

// How often a type of record comes in one document.
struct Occurs {
  bool optional = false;
  bool repeats = false;
};

struct FieldPattern {
  std::string name;
  // The value is its first group, or the whole match if it has no group.
  std::shared_ptr<const re2::RE2> pattern;
};

struct RecordType {
  std::string name;
  Occurs occurs;
  std::string start_marker;  // It is empty where `type_field` tells the types apart.
  std::string end_marker;
  std::vector<FieldPattern> fields;  // If there are none, a record has the one member `text`.
};

struct FileLayout {
  std::string format;  // It is a suffix. If it is empty, the file's own suffix is used.
  formats::ReadOptions options;
  bool pad_short_rows = false;
  // The text of these columns is JSON already. The names are folded.
  std::vector<std::string> json_columns;
  std::vector<std::string>
      bare_numbers;              // These columns are numbers with no unit. They are folded.
  bool refuse_bad_json = false;  // Text in those columns that is not JSON makes a bad record.
  bool null_bad_json = false;  // Such text is NULL instead. If neither flag is set, it is a string.
  std::vector<RecordType> types;  // They are in order. A file of plain rows has none.
  std::string type_field;
  bool grouped = false;  // The records of `types` are grouped into documents.
  bool payload = false;  // The row of a WARC page includes the page's body.
};

// One of the files of a manifest line.
struct FileRole {
  std::string type;  // It is the TYPE of TYPE:key, and is empty where a line is one file.
  FileLayout layout;
  Occurs occurs;
  std::string match_field;
};

enum class ReaderType { SingleFile, StateMachine, MultipleFiles, Spark };

struct ReaderLayout {
  ReaderType reader = ReaderType::SingleFile;
  // The first of these that a line has is its leading file, and the others are matched to it.
  std::vector<FileRole> files;
};

// `defaults` has the table's own options for its files.
Result<ReaderLayout> read_layout(Section& read, Section& manifest, const FileLayout& defaults);

// Only `ingest` reads these formats.
inline constexpr std::string_view kLinesFormat = "lines";
inline constexpr std::string_view kWarcFormat = "warc";

}  // namespace varve::ingest
