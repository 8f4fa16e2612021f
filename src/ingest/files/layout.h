// How a dataset says its files are laid out: the fields of readConnector that the parsers follow.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/options.h"
#include "ingest/section.h"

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
  std::shared_ptr<const re2::RE2> pattern;  // Its first group is the value, or else all of it.
};

struct RecordType {
  std::string name;
  Occurs occurs;
  std::string start_marker;  // Empty where `type_field` tells the types apart.
  std::string end_marker;
  std::vector<FieldPattern> fields;  // With none, a record is the one member `text`.
};

struct FileLayout {
  std::string format;  // A suffix. Empty: the file's own.
  formats::ReadOptions options;
  bool pad_short_rows = false;
  std::vector<std::string> json_columns;  // Folded. Their text is JSON already.
  bool refuse_bad_json = false;           // Text in them that is not JSON makes a bad record,
  bool null_bad_json = false;             // or is NULL. With neither, it is a string.
  std::vector<RecordType> types;          // In order. Empty for a file of plain rows.
  std::string type_field;
  bool grouped = false;  // Records of `types` make up one document.
  bool payload = false;  // A WARC page's row has its body.
};

// One of the files of a manifest line.
struct FileRole {
  std::string type;  // As in TYPE:key. Empty where a line is one file.
  FileLayout layout;
  Occurs occurs;
  std::string match_field;
};

enum class ReaderType { SingleFile, StateMachine, MultipleFiles, Spark };

struct Layout {
  ReaderType reader = ReaderType::SingleFile;
  // The first that a line has leads, and the others are matched to it.
  std::vector<FileRole> files;
};

// `defaults` has the table's own options for its files.
Result<Layout> read_layout(const Section& read, const Section& manifest,
                           const FileLayout& defaults);

// Formats that only `ingest` reads.
inline constexpr std::string_view kLinesFormat = "lines";
inline constexpr std::string_view kWarcFormat = "warc";

}  // namespace varve::ingest
