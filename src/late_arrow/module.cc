// The one way into varve-arrow.so. The module has its own copy of whatever else it needs from the
// rooms, and shares with the engine only the current call (base/call.h).
#include "calls.h"

extern "C" [[gnu::visibility("default")]] const varve::ArrowCalls varve_arrow_calls{};
