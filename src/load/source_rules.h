// The loader's own rules, for a file that is not in the lake. `ingest` asks them about each of its
// source files, so that it reads a file as `run` would.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "load/survey.h"
#include "table/workspace.h"

namespace varve::load {

// It is safe to use from several threads.
class SourceRules {
 public:
  // Reads the table's columns and erasures as they are now. The settings must outlive the rules.
  static Result<std::unique_ptr<SourceRules>> open(const table::Workspace& workspace,
                                                   const config::Table& settings);

  [[nodiscard]] const formats::ReadOptions& options() const { return parsing_.options; }

  // Returns what a load reads a file's column as, or nothing if a load never looks at it.
  [[nodiscard]] std::optional<Target> target_of(std::string_view name_in_file) const;

  // Fails if a load would refuse a file for the columns of its header.
  [[nodiscard]] Status check_header(const formats::RecordFile& file) const;

  // Tells whether a file must be read to its end and pass `judge` before any of its records lands.
  [[nodiscard]] bool judges_whole_file(bool has_header) const;

  // Fails if a load would refuse the surveyed file for its bad records or its columns.
  [[nodiscard]] Status judge(Survey& survey, const FileOpener& open) const;

  [[nodiscard]] Result<Survey> survey(const FileOpener& open) const {
    return survey_file(parsing_, open);
  }

  // Tells whether the table has `skip_rows` or an erasure.
  [[nodiscard]] bool may_drop() const { return parsing_.may_drop(); }

  // Counts the records of a file that a load would drop, and gathers their evidence.
  [[nodiscard]] Result<FileRows> sift(const OpenFile& file,
                                      formats::Conventions conventions) const {
    return pass_over(file, {.parsing = parsing_, .conventions = conventions, .is_survey = true});
  }

 private:
  SourceRules(const config::Table& settings, const table::Table& table);

  [[nodiscard]] bool keeps_columns() const;
  [[nodiscard]] Status check_columns(std::span<const Target> in_file, const Leeway& leeway) const;

  ColumnRegistry registry_;
  ParseContext parsing_;

  // In a table that has loaded nothing, the first file to be checked sets the columns.
  mutable std::mutex mutex_;
  mutable table::SchemaVersion schema_;
  bool has_loaded_;
};

}  // namespace varve::load
