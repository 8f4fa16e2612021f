// Choosing the copy of a table that a query reads.
#pragma once

#include <functional>

#include "base/call.h"
#include "table/table.h"
#include "table/workspace.h"

namespace varve::replica {

// Returns the current call, for reading what every copy has: where there are replicas, a copy that
// does not answer is soon given up.
Call with_failover(const table::Workspace& workspace);

// Calls `read`, which reads the primary. Where there are replicas, a failure to reach it stands for
// some seconds, so that a query waits once and not for each of its tables.
template <class Read>
auto from_primary(const table::Workspace& workspace, const Read& read) -> decltype(read()) {
  TRY(workspace.outage->check());
  auto result = read();
  if (!result && result.error().kind == ErrorKind::Transient && !workspace.replicas.empty() &&
      !Call::current().is_stopped()) {
    workspace.outage->note(result.error(), 10 * kSecond);
  }
  return result;
}

// Calls `read` with the primary's history, and then with each replica's, until `has_any` is true of
// what it gives. If it never is, the result is the primary's.
template <class Read, class HasAny>
auto from_any_copy(const table::Workspace& workspace, const Read& read, const HasAny& has_any) {
  const CallScope impatient(with_failover(workspace));
  auto primary = from_primary(workspace, [&] { return read(*workspace.history); });
  if (primary && has_any(*primary)) return primary;
  for (const table::Replica& replica : workspace.replicas) {
    if (auto copy = read(*replica.history); copy && has_any(*copy)) return copy;
  }
  return primary;
}

// Opens a replica in the caller's region if it is current, and otherwise the primary. If the
// primary is down or has lost the table, it calls `warn` once and opens the most advanced replica.
// It fails if the table may not be read in the caller's region.
Result<table::Table> open_for_reading(const table::Workspace& workspace,
                                      const config::Table& settings,
                                      const std::function<void(const Error&)>& warn);

}  // namespace varve::replica
