// Columns that are worked out from a record's fields, by a table's `from`.
//
// They are added while the file is read, so that keys, rules, erasures and `ingest` all take them
// for the file's own fields.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

// It is safe to use from several threads.
class Deriver {
 public:
  struct Name {
    std::string text;
    std::vector<std::string> spellings;  // A file may use any of these, as fold_case gives them.
  };
  struct Output {
    Name name;
    std::string sql;
    std::vector<size_t> inputs;  // These are positions in Plan::inputs.
  };
  struct Plan {
    std::vector<Name> inputs;
    std::vector<Output> outputs;
  };

  virtual ~Deriver() = default;

  // Fails with a usage error if an expression is not sound. The plan lives as long as this object.
  virtual Result<const Plan*> plan() = 0;

  // Takes rows (base/row.h) of text whose ids are positions in the plan's inputs, and returns a row
  // for each. An output's cell has twice its position as its id. If its expression raised an error,
  // there is an empty cell with the next id instead.
  virtual Result<std::vector<std::string>> derive(std::span<const std::string_view> rows) = 0;
};

// Returns the options to open a file with: its header is told by the fields that the key is made
// from, and not by the key.
ReadOptions options_before(const Deriver::Plan& plan, ReadOptions options);

// `options` must have a deriver. Fails if the file has a header that lacks a field which is needed.
Result<std::unique_ptr<RecordFile>> with_derived(std::unique_ptr<RecordFile> file,
                                                 const ReadOptions& options);

}  // namespace varve::formats
