#include "load/split/messages.h"

#include "base/json.h"

// Driver and tasks are the same program, so this JSON need not stay compatible. MEMBERS does not
// compile if its list lacks one.
#define SOME_MEMBERS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
#define MEMBERS(Name, ...)                                    \
  SOME_MEMBERS(Name, __VA_ARGS__)                             \
  [[maybe_unused]] static void lists_all(const Name& value) { \
    [[maybe_unused]] const auto& [__VA_ARGS__] = value;       \
  }

namespace varve {

MEMBERS(Hash128, high, low)
SOME_MEMBERS(Error, kind, code, message, hint, file, line, sqlstate)

namespace delta {
MEMBERS(DataFile, path, partition, size, rows, modified, tags, statistics)
}

namespace formats {
MEMBERS(FileEvidence, kept, dropped)
MEMBERS(Piece, begin, end)
}  // namespace formats

namespace config {
MEMBERS(TableSemantics, mode, key, time, sequence, deleted, exclude, timed_deliveries, derived,
        in_file_order, truncated, partial_updates, unchanged_values, is_debezium, hidden)
}

MEMBERS(Type, kind, precision, scale)
MEMBERS(Column, id, name, type)

namespace table {
SOME_MEMBERS(TableColumn, id, name, type, narrower, identity, first_name, former_names)
MEMBERS(SchemaVersion, since, columns, layouts, semantics, excluded_names)
MEMBERS(GuardResult, name, passed, warned)
MEMBERS(Refusal, delivery, files, error, further, guards)
SOME_MEMBERS(LedgerEntry, kind, valid_time, file, size, stamp, checksum, record, key, detail)
}  // namespace table

namespace load {

MEMBERS(Kinds, has_rows, has_deletes)
MEMBERS(KeyRange, number, count)
MEMBERS(RowCounts, before, delivered, gone)
MEMBERS(Counts, inserted, updated, deleted)
SOME_MEMBERS(LoadReport, deliveries, corrections, withdrawn, counts, skipped, erased, faults, files,
             refusals, warnings, restated)
SOME_MEMBERS(PreparedLoad, system_time, schema, entries, files, next_id, report)
SOME_MEMBERS(RecordFault, record, key, error, source)
MEMBERS(FileFaults, bad_records, nulled_values, nulled_count)
SOME_MEMBERS(Part, file, size, stamp, checksum, in_lake, archive)
MEMBERS(RoutedPiece, number, records_before, lines_before)
MEMBERS(RoutedFile, size, stamp, reading, checksum, records, damage, pieces)

#define MESSAGE(Name, ...)                                                     \
  MEMBERS(Name, __VA_ARGS__)                                                   \
  std::string Name::to_json() const { return json_text(*this); }               \
  Result<Name> Name::from_json(std::string_view text) {                        \
    return read_json(text, [](const Json& json) { return json.get<Name>(); }); \
  }

MESSAGE(PieceRequest, part, piece, number, ranges, last_load)
MESSAGE(PieceResult, size, stamp, reading, records, lines, blocks, damage, frames, bytes_read)
MESSAGE(RoundRequest, last_load, system_time, deliveries, files, checksums, evidence, all_bad,
        only_deletes, schemas)
MESSAGE(RangeRequest, range, index, round_bytes, frames)
MESSAGE(RangeResult, counts_by_delivery, clashes, evidence, faults, own_records, kinds, index,
        bytes_read, load)

Error changed_since_planned() {
  return {ErrorKind::Conflict, "commit-conflict",
          "the table or its files changed after the load was planned", "run again"};
}

}  // namespace load
}  // namespace varve

#undef SOME_MEMBERS
#undef MEMBERS
#undef MESSAGE
