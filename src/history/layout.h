// The names in a table's Delta log and data files. docs/format.md gives their meaning.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/row.h"
#include "delta/actions.h"
#include "delta/parquet.h"
#include "history/shape.h"

namespace varve::history {

inline constexpr int kFormatVersion = 2;

inline constexpr const char* kLastLoad = "varve.load";
inline constexpr const char* kNextId = "varve.next_id";
inline constexpr const char* kCutoff = "varve.cutoff";
inline constexpr const char* kMovedFrom = "varve.moved_from";
inline constexpr const char* kChecksumTag = "varve.checksum";
inline constexpr std::string_view kCacheFolder = "_varve/";

// What a data file holds. The first three are the tiers of kind `belief`.
enum class Content { Open, Ended, Past, Amendments, Events, Ledger };

Content content_of(const delta::DataFile& file);

// A new file's path, partition and tier.
delta::DataFile new_data_file(Content content);

// The same file once it is written: with its size, rows and checksum.
delta::DataFile completed(delta::DataFile file, const delta::WrittenFile& written);

// "c2" for column 2.
std::string stored_name(ColumnId id);

// Every form of every column that any of the shapes has, in order of id.
std::vector<Column> stored_columns(std::span<const Shape> shapes);

// `metadata` as this format has it for these shapes. Its id and other properties stay.
delta::Metadata with_shapes(delta::Metadata metadata, std::span<const Shape> shapes);

// Fails for a Delta table that is not Varve's, is in a later format, or whose files another engine
// has changed.
Result<std::vector<Shape>> shapes_of(const delta::Snapshot& snapshot);

}  // namespace varve::history
