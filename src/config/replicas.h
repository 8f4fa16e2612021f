// The `region` and [[replicas]] settings of varve.toml.
#pragma once

#include "config/config.h"

namespace varve::config {

class Section;

// Tells whether `place` lies within the lake, the history or a replica, or one of them within it.
bool overlaps_own_places(const Config& config, const store::Location& place);

// Fills in the replicas, and the region of the lake and the history, which must have been read.
Status read_replicas(Section& top, Config& config);

}  // namespace varve::config
