// The settings that say what a table's records mean: its mode and key, and how a feed is ordered.
#pragma once

#include "config/section.h"
#include "config/table.h"

namespace varve::config {

// Call it once the table's columns, aliases and file settings have been read.
void read_semantics(Section& section, Table& table);

}  // namespace varve::config
