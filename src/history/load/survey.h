// Reads a whole file only for how it spells its values. `ingest` does so before it lands a value
// that could be read in two ways, and a load when it must say why a file is refused.
#pragma once

#include <functional>

#include "history/load/file_pass.h"

namespace varve::history {

// Opens the same file afresh at each call.
using FileOpener = std::function<Result<OpenFile>()>;

struct Survey {
  formats::FileEvidence evidence;
  Status damage;  // To the file as a whole. The evidence is then that of the records before it.
};

// Fails, with the values and lines that show why, if the file does not settle its conventions. A
// damaged file fails only if it has a value that the lost part could bear on.
Result<Survey> survey_file(const Grammar& grammar, const FileOpener& open);

// The line of one of the file's records; 0 if it cannot be found, since a message without its line
// is better than none.
uint64_t line_of(const FileOpener& open, uint64_t record);

}  // namespace varve::history
