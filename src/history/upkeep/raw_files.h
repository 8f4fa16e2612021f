// A table's raw files, in the lake or in a place laid out like it.
#pragma once

#include <vector>

#include "config/table.h"
#include "lake/listing.h"

namespace varve::history {

// Those under the table's own name and the names that it continues, in order of key.
std::vector<lake::File> raw_files_of(const config::Table& table, const lake::Listing& listing);
Result<std::vector<lake::File>> list_raw_files(const config::Table& table,
                                               store::ObjectStore& lake);

// Copies an object under the same key, and returns the checksum of what was read.
Result<std::string> copy_object(store::ObjectStore& from, store::ObjectStore& to,
                                const std::string& key, store::WriteMode mode);

// How many objects to copy at once. Each holds several parts of an upload in memory.
size_t copies_at_once(const store::ObjectStore& from, const store::ObjectStore& to);

}  // namespace varve::history
