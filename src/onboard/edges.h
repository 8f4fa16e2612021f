// What several files of a table together show about their first and last rows.
#pragma once

#include <span>

#include "onboard/layout.h"
#include "onboard/text_table.h"

namespace varve::onboard {

// Tells whether the row that was taken for the header is data. If that cannot be told, it adds a
// note to the layout.
bool is_headerless(std::span<const TextTable> tables, Layout& layout);

// Adds to the layout what leaves out footers, totals and rows of units.
void find_edges(std::span<const TextTable> tables, Layout& layout);

}  // namespace varve::onboard
