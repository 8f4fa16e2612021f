// The SQL of the columns that have `from`.
#pragma once

#include <memory>

#include "config/table.h"
#include "formats/derived.h"

namespace varve::load {

// Returns null if the table has no such column. No database is started until one is needed.
std::shared_ptr<formats::Deriver> make_deriver(const config::Table& table);

}  // namespace varve::load
