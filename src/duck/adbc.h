// The ADBC handles behind Database and Connection. Only duck/ may include this.
#pragma once

#include <arrow-adbc/adbc.h>

#include <atomic>
#include <map>
#include <mutex>

#include "duck/database.h"

namespace varve::duck {

struct Database::State {
  AdbcDatabase database{};
  std::string folder;
  std::atomic<uint64_t> catalogs = 0;
  std::mutex mutex;
  std::map<std::string, Bucket> buckets;

  ~State();
};

struct Connection::State {
  std::shared_ptr<Database::State> database;
  AdbcConnection connection{};
  std::atomic<bool> interrupted = false;  // It is set once interrupt() has been called.

  ~State();
};

Error error_from_duckdb(std::string_view message);

// Calls an ADBC function, whose last parameter is its error.
template <class Function, class... Arguments>
Status call(Function function, Arguments... arguments) {
  AdbcError error{};
  const bool worked = function(arguments..., &error) == ADBC_STATUS_OK;
  const std::string message = error.message != nullptr ? error.message : "";
  if (error.release != nullptr) error.release(&error);
  if (!worked) return fail(error_from_duckdb(message));
  return {};
}

}  // namespace varve::duck
