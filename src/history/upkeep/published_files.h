// The schema and the Parquet files of a published table.
#pragma once

#include <string_view>
#include <vector>

#include "history/table.h"

namespace varve::history {

inline constexpr std::string_view kPublishedPrefix = "varve-";  // Of each file's name.
inline constexpr const char* kPublishedName = "varve.name";     // Field metadata: the user's name.

// The columns of `t__history`, renamed only where Delta does not allow a name.
std::vector<delta::Field> published_fields(const Shape& shape);

// Writes every version as now believed, for the caller to commit.
Result<std::vector<delta::DataFile>> write_versions(const Table& table, const Shape& shape,
                                                    store::ObjectStore& target);

}  // namespace varve::history
