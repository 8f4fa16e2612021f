// A connection that has logged in: the simple and the extended query protocol.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/postgres/dialect.h"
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

  // Serves until the client leaves. The caller reports a failure to the client.
  Status serve();

 private:
  static constexpr size_t kSendAt = size_t{64} << 10;

  struct Prepared : Translatable {
    explicit Prepared(Statement given) : Translatable(std::move(given)) {}

    std::vector<Oid> types;       // These are the types of its parameters.
    bool is_inferred = false;     // Those that are still unspecified could not be found.
    std::optional<Columns> told;  // The client was last told that its rows have these.
  };

  // A statement with its values. One that DECLARE made is what SQL calls a cursor.
  struct Portal {
    std::shared_ptr<Prepared> prepared;
    std::vector<pg::Argument> arguments;
    Formats formats;
    std::stop_source stop;
    std::optional<Cursor> cursor;
    uint64_t taken = 0;  // It counts the rows taken so far.
    bool described = false;
    bool finished = false;
    // The cursor is WITH HOLD, and the transaction that declared it has committed.
    bool kept = false;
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
  Status add_portal(std::string_view name, std::shared_ptr<Portal> portal);
  void end_portals(bool committed);

  [[nodiscard]] Identity identity() const;
  [[nodiscard]] query::Options options() const;
  void infer(Prepared& prepared);
  // The request writes to `made` when it is run.
  Request request_for(const Portal& portal, Interpretation& made);
  Result<Columns> describe_columns(const std::shared_ptr<Prepared>& prepared);
  Result<Cursor> start(const Portal& portal);
  Status describe_statement(const std::shared_ptr<Prepared>& prepared);
  Status describe_portal(Portal& portal);

  // Starts the portal's query, or for a FETCH that of its cursor, unless that is already running.
  Result<Cursor*> open(Portal& portal);
  Status execute(Portal& portal, uint64_t most_rows);
  Status send_rows(Portal& portal, uint64_t most_rows);
  Result<std::string> copy_out(Portal& portal);
  Result<std::string> declare(const Portal& portal);
  Result<std::string> write(const Portal& portal);
  Result<std::string> steer(const Statement& statement);

  // Logs what the connection refuses by itself, and the service therefore never sees.
  Error logged(std::string_view sql, Error error);
  Result<Statement> parse(const duck::TokenTree& tokens);
  Status check(const Statement& statement);
  Status complete(const Result<std::string>& tag);
  Status send();
  Status send_if_full() { return out_.size() >= kSendAt ? send() : Status(); }

  Service& service_;
  Client& client_;
  Login login_;
  Transaction transaction_;
  Settings::Named reported_;
  std::map<std::string, std::shared_ptr<Prepared>, std::less<>> prepared_;
  std::map<std::string, std::shared_ptr<Portal>, std::less<>> portals_;
  Writer out_;
  bool skipping_ = false;  // After an error, messages are skipped until Sync.
  bool leaving_ = false;
};

}  // namespace varve::server::postgres
