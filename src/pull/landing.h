// Bringing a source's new and changed files into the lake.
#pragma once

#include <vector>

#include "pull/memory.h"
#include "pull/source.h"
#include "varve/pull.h"

namespace varve::pull {

struct Wanted {
  lake::File file;  // Its object is the source's, and its name the lake's but for the version.
  std::string id;   // The memory knows it by this.
};

// Lands the files of each part in their order, and notes each in `memory` and `report`. A file that
// cannot be fetched holds back only the later ones of its part. It returns the first failure.
Status land(const table::Workspace& workspace, const config::Table& table, Source& source,
            std::vector<std::vector<Wanted>> parts, bool plan, Memory& memory, TablePull& report);

}  // namespace varve::pull
