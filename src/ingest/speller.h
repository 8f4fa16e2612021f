// Puts the values of one source file into Varve's own spelling. A landed file mixes the records of
// many sources, so whatever a source file or the table's settings say about a value must be
// applied before it lands.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "history/load/source_rules.h"

namespace varve::ingest {

// For one task, on one thread.
class Speller {
 public:
  enum class Source {
    File,       // The records are a file's own, in a format of the lake.
    Documents,  // They were made out of files by a reader, a handler or a mapper.
  };

  // `open` gives all the task's records from the first. It is called only if a value needs that.
  // `url` is the place of any failure.
  Speller(const history::SourceRules& rules, Source source, history::FileOpener open,
          std::string url);

  [[nodiscard]] const history::SourceRules& rules() const { return rules_; }

  // As ValueParser::respell. The result is of no use if must_settle() is then true.
  std::optional<formats::Field> respell(Type type, const formats::Field& field);

  // Whether a value was met on which the rest of the file has a say.
  [[nodiscard]] bool must_settle() const {
    if (!survey_) return (met_ & needs_survey_) != 0;
    return !survey_->damage && (met_ & formats::kUnsure) != 0;
  }

  // Surveys the file, unless that is done. Fails as a load would for the file's spelling, and for
  // damage that hides a part of the file from an unsure value.
  Status settle();

  // Call before the first record. Fails if the file is one that must be judged as a whole, and a
  // load would refuse it.
  Status judge(bool has_header);

  // Whether records that are not UTF-8 are Windows-1252. In a damaged file they are taken for more
  // damage. Fails as settle() does.
  Result<bool> is_windows_1252();

  // Whether a load would drop this bad record, by `skip_rows` or an erasure, and never mind its
  // fault. Takes as much of the record as could be read, as JSON. Fails as settle() does.
  Result<bool> drops(std::string_view record);

 private:
  Status survey();

  const history::SourceRules& rules_;
  Source source_;
  history::FileOpener open_;
  std::string url_;
  formats::Evidence needs_survey_;
  formats::Evidence met_ = 0;
  std::optional<history::Survey> survey_;
  formats::Conventions conventions_;
  formats::Evidence left_open_ = 0;
  std::optional<formats::ValueParser> parser_;
};

// Adds some JSON documents to a list, or none; false once there are no more.
using NextDocuments = std::function<Result<bool>(std::vector<std::string>&)>;

// Documents as a file for the loader's rules. `evidence` is what their source's dialect shows.
history::OpenFile open_documents(NextDocuments next, formats::Evidence evidence = 0);

}  // namespace varve::ingest
