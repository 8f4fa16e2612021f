// Puts the values of one source file into Varve's own spelling. A landed file mixes the records of
// many sources, so whatever a source file or the table's settings say about a value must be
// applied before it lands.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "load/source_rules.h"

namespace varve::ingest {

// A Speller serves one task, on one thread.
class Speller {
 public:
  enum class Source {
    File,       // The records are a file's own, in a format of the lake.
    Documents,  // They were made out of files by a reader, a handler or a mapper.
  };

  // `open` gives all the task's records from the first. It is called only if a value needs that.
  // `url` is the place of any failure.
  Speller(const load::SourceRules& rules, Source source, load::FileOpener open, std::string url);

  [[nodiscard]] const load::SourceRules& rules() const { return rules_; }

  // Respells a field as ValueParser::respell does. The result is of no use if must_settle() is then
  // true.
  std::optional<formats::Field> respell(const load::Target& target, const formats::Field& field);

  // Tells whether a value was met whose meaning depends on the rest of the file.
  [[nodiscard]] bool must_settle() const {
    if (!survey_) return (met_ & needs_survey_) != 0;
    return !survey_->status && (met_ & formats::kUnsure) != 0;
  }

  // Surveys the file, unless that is done. Fails as a load would for the file's spelling, and for
  // damage that hides a part of the file from an unsure value.
  Status settle();

  // Call this before the first record. It fails if the file must be judged as a whole, and a load
  // would refuse it.
  Status judge(bool has_header);

  // Tells whether records that are not UTF-8 are Windows-1252. In a damaged file they are taken for
  // more damage. It fails as settle() does.
  Result<bool> is_windows_1252();

  // Tells whether a load would drop this bad record, by `skip_rows` or an erasure, and so ignore
  // its fault. `record` is as much of it as could be read, as JSON. It fails as settle() does.
  Result<bool> drops(std::string_view record);

 private:
  Status survey();

  const load::SourceRules& rules_;
  Source source_;
  load::FileOpener open_;
  std::string url_;
  formats::Evidence needs_survey_;
  formats::Evidence met_ = 0;
  std::optional<load::Survey> survey_;
  formats::Conventions conventions_;
  formats::Evidence left_open_ = 0;
  std::optional<formats::ValueParser> parser_;
};

// Adds some JSON documents to a list, or none. It gives Next::End along with the last ones.
using NextDocuments = std::function<Result<Next>(std::vector<std::string>&)>;

// Presents documents as a file for the loader's rules. `evidence` is what their source's dialect
// shows.
load::OpenFile open_documents(NextDocuments next, formats::Evidence evidence = 0);

}  // namespace varve::ingest
