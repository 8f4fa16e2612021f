#include "history/load/survey.h"

namespace varve::history {

Result<Survey> survey_file(const Grammar& grammar, const FileOpener& open) {
  FilePass pass{.grammar = grammar, .is_survey = true};
  FileRows rows = TRY(pass_over(TRY(open()), pass));
  // Which records are dropped can depend on the conventions; what each record shows cannot.
  const formats::Conventions found = formats::conventions_of(rows.evidence, pass.conventions);
  if (std::exchange(pass.conventions, found) != found && grammar.may_drop())
    rows = TRY(pass_over(TRY(open()), pass));

  if ((rows.evidence.kept & formats::kUnsure) != 0) TRY(Status(rows.damage));
  TRY(formats::check_settled(rows.evidence, [&](formats::Evidence bit) {
    const formats::Witness& witness = rows.witnesses[bit];
    return formats::Witness{witness.text, line_of(open, witness.line)};
  }));
  return Survey{rows.evidence, rows.damage};
}

uint64_t line_of(const FileOpener& open, uint64_t record) {
  RecordFault fault{record};
  const Result<OpenFile> file = open();
  return file && find_lines(*file->records, {&fault, 1}) ? fault.error.line : 0;
}

}  // namespace varve::history
