// Who runs a task, and whether they are still there.
//
// This only keeps two processes from doing the same work. That nothing lands twice rests on the
// ledger alone, so a wrong guess here costs time and no more.
#pragma once

#include <string>
#include <string_view>

#include "tasks/ledger.h"

namespace varve::tasks {

// A worker that holds tasks writes its sign of life at least this often, and is given up for dead
// after a few times as long.
inline constexpr Duration kHeartbeat = 15 * kSecond;

// Returns "<host>/<process>/<random>".
std::string new_worker_name();

// Returns the name of the note that holds a worker's last sign of life.
std::string heartbeat_note(std::string_view worker);

// Tells whether a worker has died. That is known at once for a process of this host, and is
// inferred from silence for any other.
bool is_gone(std::string_view worker, const Ledger& ledger, Instant now);

}  // namespace varve::tasks
