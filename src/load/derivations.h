// The SQL of the columns that have `from`.
#pragma once

#include <memory>

#include "config/table.h"
#include "formats/derived.h"
#include "table/schema_version.h"

namespace varve::load {

// Returns null if the table has no such column. No database is started until one is needed.
// With `schema`, a field is also found under a former name whose alias is gone.
std::shared_ptr<formats::Deriver> make_deriver(const config::Table& table,
                                               const table::SchemaVersion* schema = nullptr);

}  // namespace varve::load
