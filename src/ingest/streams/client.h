// Signed calls to the AWS services that speak its JSON protocol.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/error.h"
#include "ingest/streams/hosts.h"
#include "ingest/streams/wire.h"

namespace varve::ingest::streams {

// These are the codes of the two failures that a shard's reader recovers from.
inline constexpr std::string_view kExpired = "iterator-expired";
inline constexpr std::string_view kTrimmed = "trimmed";

// It is safe to use from several threads.
class Client {
 public:
  // `subject` is the queue, stream or table, for messages. If it names a region, that is used.
  // After `stop` a call is still made, but is not tried again or long waited for.
  Client(const Service& service, std::string subject, const std::string& region,
         std::stop_token stop);
  ~Client();

  // Tries again after throttling and other passing faults. The error's kind is NotFound if the
  // subject is not there, and Usage if the service finds the request wrong.
  [[nodiscard]] Result<Document> call(std::string_view action, const Object& request) const;

  // Returns this host's time, corrected by any skew that the service's replies have shown.
  [[nodiscard]] Instant now() const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
  std::stop_token stop_;
};

}  // namespace varve::ingest::streams
