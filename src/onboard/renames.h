// Noticing a column that changed its name.
#pragma once

#include "onboard/sample.h"

namespace varve::onboard {

// Looks for a column that disappears just as another appears with much the same values, where no
// file has both. It makes the two one column throughout the sample, under the later name and with
// the earlier as an alias.
void merge_renamed_columns(Sample& sample);

}  // namespace varve::onboard
