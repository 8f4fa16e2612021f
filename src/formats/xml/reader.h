// Reading XML, whose rows are the elements of one name.
#pragma once

#include "formats/format.h"

namespace varve::formats {

OpenedFile open_xml(StoredFile file, const ReadOptions& options);

}  // namespace varve::formats
