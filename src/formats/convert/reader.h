// Reading a file of any format through a table's `convert` command.
#pragma once

#include "formats/format.h"

namespace varve::formats {

// The command is run when the first record is asked for, and to its end: a command that fails gives
// no record at all.
OpenedFile open_converted(StoredFile file, const ReadOptions& options);

}  // namespace varve::formats
