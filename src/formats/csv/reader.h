// Reading delimited text. The delimiter is found in the file; a suffix only says which to prefer.
#pragma once

#include "formats/format.h"

namespace varve::formats {

OpenedFile open_csv(StoredFile file, const ReadOptions& options);
OpenedFile open_fixed(StoredFile file, const ReadOptions& options);
OpenedFile open_tsv(StoredFile file, const ReadOptions& options);

}  // namespace varve::formats
