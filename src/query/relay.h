// Lets DuckDB read a history in a bucket through Varve's own client.
//
// DuckDB's client of S3 has its own idea of hosts, certificates, paths and retries, cannot renew
// credentials, and cannot be interrupted. So DuckDB is given URLs of a server on this machine's
// loopback, which reads from the table's ObjectStore on behalf of one query. The server answers
// only requests that have its secret.
#pragma once

#include <memory>
#include <string>

#include "base/call.h"
#include "duck/database.h"
#include "table/table.h"

namespace varve::query {

// It is safe to use from several threads. The server starts when it is first needed.
class Relay {
 public:
  struct Lane;
  struct State;

  // One query's use of the relay. Its URLs work until it is destroyed.
  class Lease {
   public:
    // Reads for this lease are made under `call`, and so end when that is stopped.
    Lease(const Relay& relay, Call call);
    Lease(const Lease&) = delete;
    ~Lease();

    // Returns the URL under which a trusted database finds the table's folder.
    Result<std::string> folder_of(const table::Table& table, const duck::Database& database);

    // Gives one of DuckDB's failures its true cause, and the true names of its files.
    [[nodiscard]] Error explained(Error error) const;

   private:
    std::shared_ptr<State> state_;
    std::shared_ptr<Lane> lane_;
  };

  Relay();

 private:
  std::shared_ptr<State> state_;
};

}  // namespace varve::query
