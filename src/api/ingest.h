// What Project::ingest shares with the account of tasks.
#pragma once

#include "base/error.h"
#include "tasks/task.h"

namespace varve::api {

// Returns a task's last failure.
Error error_of(const tasks::Task& task);

}  // namespace varve::api
