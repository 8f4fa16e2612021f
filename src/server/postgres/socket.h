// A client's TCP connection, in the clear or under TLS. No call waits past its deadline.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/time.h"

struct ssl_ctx_st;
struct ssl_st;

namespace varve::server::postgres {

// A certificate and its key. Copies share one TLS context.
class Tls {
 public:
  // Fails with the usage error bad-certificate if the files cannot be read, or do not belong
  // together.
  static Result<Tls> load(const std::string& cert, const std::string& key);

  // Returns the hash that SCRAM binds a log-in to (RFC 5929). It is empty if the certificate's
  // signature has no hash.
  [[nodiscard]] std::string certificate_hash() const;

  [[nodiscard]] std::shared_ptr<ssl_ctx_st> context() const { return context_; }

 private:
  friend class Socket;
  std::shared_ptr<ssl_ctx_st> context_;
};

// Only one thread may use a Socket, except to call shut() and peer_left(). Deadlines are in
// steady_now()'s time. Failures have the code connection-lost or timed-out.
class Socket {
 public:
  explicit Socket(Descriptor descriptor);

  // The bytes are valid until the next read. Memory grows only as the bytes arrive.
  Result<std::string_view> read(size_t count, Instant deadline);

  // Fails if the client takes nothing for as long as `patience`.
  Status write(std::string_view bytes, Duration patience);

  // Says yes to a request for TLS, and shakes hands.
  Status start_tls(const Tls& tls, Instant deadline);
  [[nodiscard]] bool is_encrypted() const { return ssl_ != nullptr; }

  // Makes every call fail, one that is waiting included.
  void shut() const;
  [[nodiscard]] bool peer_left() const;

 private:
  struct Free {
    void operator()(ssl_st* ssl) const;
  };

  // Repeats `call`, which wants `event` unless TLS says otherwise, until it gives a count above 0.
  template <class Call>
  Result<size_t> persist(short event, Instant deadline, const Call& call);

  Descriptor descriptor_;
  std::unique_ptr<ssl_st, Free> ssl_;
  std::string received_;
  size_t taken_ = 0;
};

}  // namespace varve::server::postgres
