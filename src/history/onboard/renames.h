// Noticing a column that changed its name.
#pragma once

#include "history/onboard/sample.h"

namespace varve::history {

// Where one column goes as another comes with much the same values, and no file has both, makes
// them one column throughout the sample: the later name, with the earlier as an alias.
void merge_renamed_columns(Sample& sample);

}  // namespace varve::history
