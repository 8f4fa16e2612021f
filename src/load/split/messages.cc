#include "load/range_task.h"

#include "base/json.h"

// Driver and tasks are the same program, so this JSON need not stay compatible.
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
MEMBERS(TableSemantics, mode, key, time, sequence, deleted, exclude, timed_deliveries)
}

MEMBERS(Type, kind, precision, scale)
MEMBERS(Column, id, name, type)

namespace table {
MEMBERS(TableColumn, id, name, type, narrower, identity, first_name, former_names)
MEMBERS(SchemaVersion, since, columns, layouts, semantics)
MEMBERS(Refusal, delivery, files, error)
MEMBERS(LedgerEntry, kind, valid_time, file, size, stamp, checksum, record, key, detail)
}  // namespace table

namespace load {

MEMBERS(KeyRange, number, count)
MEMBERS(RowCounts, before, delivered, gone)
MEMBERS(Counts, inserted, updated, deleted)
MEMBERS(LoadReport, deliveries, corrections, withdrawn, counts, skipped, erased, faults, files,
        refusals, warnings)
MEMBERS(PreparedLoad, system_time, schema, entries, files, next_id, report)
MEMBERS(RangeRequest, range, last_load, system_time, deliveries, index, evidence, schemas)
MEMBERS(RangeResult, counts_by_delivery, evidence, index, load)

std::string RangeRequest::to_json() const { return json_text(*this); }
std::string RangeResult::to_json() const { return json_text(*this); }

Result<RangeRequest> RangeRequest::from_json(std::string_view text) {
  return read_json(text, [](const Json& json) { return json.get<RangeRequest>(); });
}

Result<RangeResult> RangeResult::from_json(std::string_view text) {
  return read_json(text, [](const Json& json) { return json.get<RangeResult>(); });
}

}  // namespace load
}  // namespace varve

#undef MEMBERS
