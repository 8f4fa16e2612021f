// The loader's own rules, for a file that is not in the lake. `ingest` asks them about each of its
// source files, so that it reads a file as `run` would.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "history/load/survey.h"
#include "history/workspace.h"

namespace varve::history {

// Safe to use from several threads.
class SourceRules {
 public:
  // Reads the table's columns and erasures as they are now. The settings must outlive the rules.
  static Result<std::unique_ptr<SourceRules>> open(const Workspace& workspace,
                                                   const config::Table& settings);

  [[nodiscard]] const formats::ReadOptions& options() const { return grammar_.options; }

  // The type that a load reads a file's column as. Nothing if it never looks at the column.
  [[nodiscard]] std::optional<Type> type_of(std::string_view name_in_file) const;

  // Fails if a load would refuse a file for the columns of its header.
  [[nodiscard]] Status check_header(const formats::RecordFile& file) const;

  // Whether a file must be read to its end and pass `judge` before any of its records lands.
  [[nodiscard]] bool judges_whole_file(bool has_header) const;

  // Fails if a load would refuse the surveyed file for its bad records or its columns.
  [[nodiscard]] Status judge(Survey& survey, const FileOpener& open) const;

  [[nodiscard]] Result<Survey> survey(const FileOpener& open) const {
    return survey_file(grammar_, open);
  }

  // Whether the table has `skip_rows` or an erasure.
  [[nodiscard]] bool may_drop() const { return grammar_.may_drop(); }

  // Counts the records of a file that a load would drop, and gathers their evidence.
  [[nodiscard]] Result<FileRows> sift(const OpenFile& file,
                                      formats::Conventions conventions) const {
    return pass_over(file, {.grammar = grammar_, .conventions = conventions, .is_survey = true});
  }

 private:
  SourceRules(const config::Table& settings, const Table& table);

  [[nodiscard]] bool keeps_columns() const;
  [[nodiscard]] Status check_columns(std::span<const Target> in_file) const;

  ColumnRegistry registry_;
  Grammar grammar_;

  // In a table that has loaded nothing, the first file to be checked sets the columns.
  mutable std::mutex mutex_;
  mutable Shape shape_;
  bool has_loaded_;
};

}  // namespace varve::history
