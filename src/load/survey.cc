#include "load/survey.h"

#include <algorithm>
#include <numeric>

namespace varve::load {

std::vector<Target> targets_of(const OpenFile& opened, ColumnRegistry& registry,
                               std::span<const uint64_t> first_records) {
  const formats::RecordFile& file = *opened.records;
  std::vector<uint32_t> columns(file.has_header() ? file.column_count() : first_records.size());
  std::ranges::iota(columns, 0);
  if (!file.has_header()) {
    std::erase_if(columns, [&](uint32_t column) { return first_records[column] == 0; });
    std::ranges::stable_sort(columns, {}, [&](uint32_t column) { return first_records[column]; });
  }
  std::vector<Target> targets;
  for (const uint32_t column : columns) {
    Target target = target_in(file, column, opened.former_names, registry);
    // Different records may well name a column by different aliases.
    if (!file.has_header() && std::ranges::contains(targets, target.folded, &Target::folded))
      continue;
    targets.push_back(std::move(target));
  }
  return targets;
}

Leeway leeway_of(const ParseContext& parsing, const formats::RecordFile& file, Kinds kinds) {
  if (!parsing.may_delete()) return {};
  const auto markers = parsing.rules.deciding_columns().subspan(parsing.rules.skip_columns());
  return {kinds.has_only_deletes(), file.has_header() ? markers.first(0) : markers};
}

Status judge_records(const config::Table& table, const FileOpener& open,
                     std::span<const RecordFault> bad_records) {
  return judge_records(table, bad_records,
                       [&](const RecordFault& fault) { return line_of(open, fault.record); });
}

Result<Survey> survey_file(const ParseContext& parsing, const FileOpener& open) {
  FilePass pass{.parsing = parsing, .is_survey = true};
  const OpenFile file = TRY(open());
  FileRows rows = TRY(pass_over(file, pass));
  std::vector<Target> columns = targets_of(file, parsing.registry, rows.first_records);
  // Which records are dropped or bad can depend on the conventions; what each record shows cannot.
  const formats::Conventions found = formats::conventions_of(rows.evidence, pass.conventions);
  if (std::exchange(pass.conventions, found) != found &&
      (parsing.may_drop() || !rows.faults.bad_records.empty() ||
       parsing.table.states_max_bad_records))
    rows = TRY(pass_over(TRY(open()), pass));

  if ((rows.evidence.kept & formats::kUnsure) != 0) TRY(Status(rows.status));
  TRY(formats::check_settled(rows.evidence, [&](formats::Evidence bit) {
    const formats::Witness& witness = rows.witnesses[bit];
    return formats::Witness{witness.text, line_of(open, witness.line)};
  }));
  if (rows.records == rows.faults.bad_records.size()) columns.clear();
  return Survey{rows.evidence,      rows.status,
                rows.names,         std::move(rows.faults.bad_records),
                std::move(columns), leeway_of(parsing, *file.records, rows.kinds)};
}

uint64_t line_of(const FileOpener& open, uint64_t record) {
  RecordFault fault{record};
  const Result<OpenFile> file = open();
  return file && find_lines(*file->records, {&fault, 1}) ? fault.error.line : 0;
}

}  // namespace varve::load
