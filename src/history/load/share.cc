#include "history/load/share.h"

#include "base/json.h"

// Driver and tasks are the same program, so this JSON is no format to keep.
#define MEMBERS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE

namespace varve {

MEMBERS(Hash128, high, low)
MEMBERS(Error, kind, code, message, hint, file, line)

namespace delta {
MEMBERS(DataFile, path, partition, size, rows, modified, tags)
}

namespace formats {
MEMBERS(FileEvidence, kept, dropped)
}

namespace config {
MEMBERS(Meaning, mode, key, time, sequence, deleted, exclude, timed_deliveries)
}

MEMBERS(Type, kind, precision, scale)
MEMBERS(Column, id, name, type)

namespace history {

MEMBERS(TableColumn, id, name, type, narrower, identity, first_name, former_names)
MEMBERS(Shape, since, columns, layouts, meaning)
MEMBERS(KeyRange, number, count)
MEMBERS(Tally, before, delivered, gone)
MEMBERS(Counts, inserted, updated, deleted)
MEMBERS(Refusal, delivery, files, error)
MEMBERS(LedgerEntry, kind, valid_time, file, size, stamp, checksum, record, key, detail)
MEMBERS(LoadReport, deliveries, corrections, withdrawn, counts, skipped, erased, faults, files,
        refusals, warnings)
MEMBERS(PreparedLoad, system_time, shape, entries, files, next_id, report)
MEMBERS(Terms, range, last_load, system_time, deliveries, index, evidence, shapes)
MEMBERS(Findings, tallies, evidence, index, load)

std::string Terms::to_json() const { return json_text(*this); }
std::string Findings::to_json() const { return json_text(*this); }

Result<Terms> Terms::from_json(std::string_view text) {
  return read_json(text, [](const Json& json) { return json.get<Terms>(); });
}

Result<Findings> Findings::from_json(std::string_view text) {
  return read_json(text, [](const Json& json) { return json.get<Findings>(); });
}

}  // namespace history
}  // namespace varve

#undef MEMBERS
