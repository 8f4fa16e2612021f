// Reading Parquet files, a row group for each thread.
#pragma once

#include "formats/format.h"

namespace varve::formats {

OpenedFile open_parquet(StoredFile file, const ReadOptions& options);

}  // namespace varve::formats
