// The schema and the Parquet files of a published table.
#pragma once

#include <string_view>
#include <vector>

#include "table/place.h"
#include "table/table.h"

namespace varve::publish {

// Returns the columns of `t__history`, renamed only where Delta does not allow a name.
std::vector<delta::Field> published_fields(const table::SchemaVersion& schema);

// Writes every version as now believed, for the caller to commit.
Result<std::vector<delta::DataFile>> write_versions(const table::Table& table,
                                                    const table::SchemaVersion& schema,
                                                    store::ObjectStore& target);

}  // namespace varve::publish
