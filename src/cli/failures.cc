#include "cli/failures.h"

#include <algorithm>
#include <span>

#include "cli/terminal.h"

namespace varve::cli {

Result<Outcome> Failures::outcome(Outcome otherwise) {
  if (errors_.empty()) return otherwise;
  std::ranges::stable_sort(errors_, {}, &Error::exit_status);
  for (const Error& error : std::span(errors_).first(errors_.size() - 1)) report(error);
  return fail(errors_.back());
}

}  // namespace varve::cli
