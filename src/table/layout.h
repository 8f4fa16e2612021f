// The names in a table's Delta log and data files. docs/format.md gives their meaning.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/row.h"
#include "delta/actions.h"
#include "delta/parquet.h"
#include "table/schema_version.h"

namespace varve::table {

inline constexpr int kFormatVersion = 2;

inline constexpr const char* kLastLoad = "varve.load";
inline constexpr const char* kNextId = "varve.next_id";
inline constexpr const char* kCutoff = "varve.cutoff";
inline constexpr const char* kMovedFrom = "varve.moved_from";
inline constexpr const char* kChecksumTag = "varve.checksum";
inline constexpr const char* kCodecTag = "varve.codec";  // A file of rows without it has LZ4.
inline constexpr std::string_view kCacheFolder = "_varve/";

// An event's row may end with a text cell of this id, which is stored as `detail`. It lists the
// columns that are exceptions to how the table reads a missing value (load/feed/merger.h).
inline constexpr ColumnId kEventDetail = ColumnId{1} << 27;

// What a data file holds. The first three are the tiers of kind `belief`.
enum class Content { Open, Ended, Past, Amendments, Events, Ledger };

Content content_of(const delta::DataFile& file);

// Describes a new file, with its path, partition and tier set.
delta::DataFile new_data_file(Content content);

// Returns `file` with the size, rows and checksum that it was written with.
delta::DataFile completed(delta::DataFile file, const delta::WrittenFile& written);

// Returns the name of a column in data files, such as "c2" for column 2.
std::string stored_name(ColumnId id);

// Returns every form of every column that any of the schema versions has, in order of id.
std::vector<Column> stored_columns(std::span<const SchemaVersion> schemas);

// Returns `metadata` updated to describe these schema versions in the current format. Its id and
// other properties are kept.
delta::Metadata with_schemas(delta::Metadata metadata, std::span<const SchemaVersion> schemas);

// Fails for a Delta table that is not Varve's, is in a later format, or whose files another engine
// has changed.
Result<std::vector<SchemaVersion>> schemas_of(const delta::Snapshot& snapshot);

}  // namespace varve::table
