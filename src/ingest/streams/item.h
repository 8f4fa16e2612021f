// A DynamoDB item as a row. docs/streams.md gives the mapping.
#pragma once

#include <string>

#include "config/table.h"
#include "ingest/connector.h"
#include "ingest/streams/wire.h"

namespace varve::ingest::streams {

// Returns the item as a JSON object on one line, which is the same for equal items. An attribute
// whose name `table` cannot take is renamed, so that no item is refused and no value dropped.
std::string item_to_row(Value item, const config::Table& table);

// Adds the item's row. It is checked in full only if the table may refuse it.
Status add_item(std::string_view row, Value item, const config::Table& table, const Origin& origin,
                TaskRun& run);

}  // namespace varve::ingest::streams
