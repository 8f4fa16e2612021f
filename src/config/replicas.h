// The `region` and [[replicas]] settings of varve.toml.
#pragma once

#include "config/config.h"

namespace varve::config {

class Section;

// Tells whether one of two places lies within the other.
bool overlap(const store::Location& a, const store::Location& b);

// Reads the `url` and `endpoint` of a place outside the lake, the history and the replicas.
store::Location read_place(Section& section, const Config& config);

// Tells whether `place` lies within the lake, the history or a replica, or one of them within it.
bool overlaps_own_places(const Config& config, const store::Location& place);

// Fills in the replicas, and the region of the lake and the history, which must have been read.
Status read_replicas(Section& top, Config& config);

}  // namespace varve::config
