// The schema and the Parquet files of a published table.
#pragma once

#include <span>
#include <vector>

#include "publish/pieces.h"
#include "table/place.h"

namespace varve::publish {

// Returns the fields of a view with these columns, renamed only where Delta does not allow a name.
// Each keeps what other programs have said of it in `before`.
std::vector<delta::Field> published_fields(std::span<const query::ShownColumn> columns,
                                           query::View view, std::span<const delta::Field> before);

// Writes a file for each piece, for the caller to commit. Unless the source is written whole, each
// has statistics.
Result<std::vector<delta::DataFile>> write_pieces(const Source& source, const Cutting& cutting,
                                                  std::span<const query::ShownColumn> columns,
                                                  store::ObjectStore& target);

}  // namespace varve::publish
