// Loading the sampled files under proposed settings, without writing anything.
#pragma once

#include "config/config.h"
#include "onboard/proposal.h"

namespace varve::onboard {

// Adds a warning to the proposal for each day that a run would refuse. `config` must have its
// table, and `files` is the store that was sampled.
Status warn_of_refusals(const config::Config& config, std::shared_ptr<store::ObjectStore> files,
                        Proposal& proposal);

}  // namespace varve::onboard
