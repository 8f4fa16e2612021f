// A connection that has logged in: the simple and the extended query protocol.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/postgres/cursor.h"
#include "server/postgres/handshake.h"
#include "server/postgres/transaction.h"

namespace varve::server::postgres {

class Connection {
 public:
  Connection(Service& service, Client& client, Login login)
      : service_(service),
        client_(client),
        login_(std::move(login)),
        transaction_(login_.settings) {}

  // Until the client leaves. The caller reports a failure to the client.
  Status serve();

 private:
  static constexpr size_t kSendAt = size_t{64} << 10;

  struct Prepared {
    Statement statement;
    std::vector<Oid> types;      // Of its parameters.
    std::optional<Shape> shape;  // Of its rows, as the client was last told.
  };

  struct Portal {
    std::shared_ptr<Prepared> prepared;
    std::vector<query::Parameter> parameters;
    Formats formats;
    std::stop_source stop;
    std::optional<Cursor> cursor;
    bool finished = false;
  };

  Status take(const Frame& frame);
  Status handle(const Query& message);
  Status handle(const Parse& message);
  Status handle(const Bind& message);
  Status handle(const Describe& message);
  Status handle(const Close& message);
  Status handle(const Execute& message);
  Status handle(Sync);
  Status handle(Flush);
  Status handle(Terminate);

  Result<std::shared_ptr<Prepared>> prepared(std::string_view name) const;
  Result<std::shared_ptr<Portal>> portal(std::string_view name) const;
  Request request_for(const Portal& portal);
  Status describe_statement(const std::shared_ptr<Prepared>& prepared);
  Status describe_portal(Portal& portal);
  Status open(Portal& portal);
  Status execute(Portal& portal, uint64_t most_rows);
  Status send_rows(Portal& portal, uint64_t most_rows);
  Result<std::string> write(const Portal& portal);
  Result<std::string> steer(const Statement& statement);
  Status check(const Statement& statement);
  void complete(std::string_view tag);
  Status send();

  Service& service_;
  Client& client_;
  Login login_;
  Transaction transaction_;
  Settings::Named reported_;
  std::map<std::string, std::shared_ptr<Prepared>, std::less<>> prepared_;
  std::map<std::string, std::shared_ptr<Portal>, std::less<>> portals_;
  Writer out_;
  bool skipping_ = false;  // After an error, until Sync.
  bool leaving_ = false;
};

}  // namespace varve::server::postgres
