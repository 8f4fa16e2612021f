// Two events of one key and one delivery, of which nothing says which comes first.
#pragma once

#include "load/feed/past.h"

namespace varve::load {

// Refuses the reading for its ties. `fresh` are its events.
Status check_ties(const ModeContext& context, const Delivery& delivery, ParsedDelivery& reading,
                  std::span<const Event> fresh);

}  // namespace varve::load
