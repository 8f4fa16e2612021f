#include "explain/origins.h"

#include <algorithm>
#include <map>

#include "base/origin.h"
#include "formats/format.h"
#include "lake/name.h"
#include "table/raw_files.h"

namespace varve::explain {
namespace {

using Origin = config::Named<std::string>;
using Wanted = std::multimap<uint64_t, Life::Change*>;  // The keys are record numbers.

std::string short_name(const std::string& column) { return column.substr(column.find('_', 1) + 1); }

Result<Origin> origin_in(formats::RecordFile& file, std::string_view record) {
  const auto splitter = file.splitter();
  formats::Fields fields;
  TRY(splitter->split(record, fields));
  Origin found;
  for (const formats::Field& field : fields.fields) {
    const std::string name = file.column_name(field.column);
    if (origin::is_column(name) && name != origin::kSpelling &&
        field.kind != formats::Field::Null) {
      found.emplace_back(short_name(name), field.text);
    }
  }
  return found;
}

Status read_origins(store::ObjectStore& lake, std::span<const table::LedgerEntry> ledger,
                    const std::string& name, const Wanted& wanted) {
  const auto type = formats::file_type(TRY(lake::FileName::parse(name)).suffix);
  if (!type || !type->format->is_json_lines) return {};
  const formats::ReadOptions options;
  const auto file =
      TRY(formats::open_records(TRY(table::open_raw_file(lake, ledger, name)), *type, options));
  formats::Chunk chunk;
  for (auto next = wanted.begin(); next != wanted.end() && TRY(file->next(chunk)) == Next::Ready;) {
    if (chunk.spans.empty()) continue;
    // Most files were not landed by `ingest`, as their first record shows.
    if (chunk.first_record == 1 && origin_in(*file, chunk.record(0)).value_or(Origin()).empty())
      break;
    for (; next != wanted.end() && next->first < chunk.first_record + chunk.spans.size(); ++next) {
      next->second->origin = TRY(origin_in(*file, chunk.record(next->first - chunk.first_record)));
    }
  }
  return {};
}

// Reads the origin from the row's own columns, where an `append` table has it.
Origin origin_in_row(const Life::Belief& belief) {
  Origin found;
  for (const auto& [column, value] : belief.values) {
    if (origin::is_column(column) && value) found.emplace_back(short_name(column), *value);
  }
  return found;
}

}  // namespace

void add_origins(store::ObjectStore& lake, std::span<const table::LedgerEntry> ledger, Life& life) {
  std::map<std::pair<int64_t, std::string_view>, const Life::Belief*> beliefs;
  for (const Life::Belief& belief : life.beliefs)
    beliefs.try_emplace({belief.record, belief.file}, &belief);
  std::map<std::string, Wanted> files;
  for (Life::Change& change : life.changes) {
    if (change.record == 0) continue;
    if (const auto belief = beliefs.find({change.record, change.file}); belief != beliefs.end())
      change.origin = origin_in_row(*belief->second);
    files[change.file].emplace(change.record, &change);
  }
  for (const auto& [name, wanted] : files) {
    Status read = read_origins(lake, ledger, name, wanted);
    if (read || !wanted.begin()->second->origin.empty()) continue;
    read.error().message = "any origin that it records is not shown: " + read.error().message;
    life.warnings.push_back(std::move(read).error().at(name));
  }
}

}  // namespace varve::explain
