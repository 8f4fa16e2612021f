// Failures are values, as varve/error.h describes. This adds what only Varve's own code needs.
#pragma once

#include <type_traits>

#include "varve/error.h"

#define TRY VARVE_TRY

namespace varve {

// The outcome of asking a reader for its next piece.
enum class Next { Ready, End };

// Returns the failure with the highest exit status among reports that each have a `status`.
template <class Reports>
Status gravest_status(const Reports& reports) {
  Status gravest;
  for (const auto& report : reports) {
    if (report.status) continue;
    if (gravest || report.status.error().exit_status() > gravest.error().exit_status())
      gravest = report.status;
  }
  return gravest;
}

// Calls a function that returns a Result, and turns an exception into an error.
template <class Function>
std::invoke_result_t<Function> without_exceptions(const Function& function) {
  try {
    return function();
  } catch (...) {
    return fail(current_exception_as_error());
  }
}

}  // namespace varve
