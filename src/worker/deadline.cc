#include "worker/deadline.h"

#include "duck/errors.h"

namespace varve::worker {

Status Deadline::check() const {
  if (cancel.stop_requested()) return fail(duck::cancelled());
  if (limit == 0 || steady_now() - started < limit) return {};
  return fail(usage_error("time-limit", "the query ran longer than " + format_duration(limit),
                          "ask for less, or have the limit raised"));
}

}  // namespace varve::worker
