// The settings of a table that say how its files and their columns are read.
#pragma once

#include "config/section.h"
#include "config/table.h"

namespace varve::config {

// Reads `columns`, where each is a type or a section with one. It needs the table's aliases.
Status read_columns(Section section, Table& table);

// Sets all of `table.reading` but the columns' spellings.
void read_file_settings(Section& section, Table& table);

}  // namespace varve::config
