// Who may come in: passwords, and a limit on guessing them.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "config/config.h"
#include "server/scram.h"

namespace varve::server {

struct Caller {
  std::string user;
  std::string client;    // Its IP address.
  std::string endpoint;  // "postgres" or "http".
  std::string application;
};

// The usage error bad-password if a user's password is not a verifier.
Status check_passwords(const config::Config& config);

// Safe to use from several threads.
class Logins {
 public:
  explicit Logins(Clock clock = steady_now);

  // For a user who does not exist, or has no password, one that looks real and matches nothing.
  [[nodiscard]] Verifier verifier(const config::Config& config, const std::string& user) const;

  // Counts an attempt. Fails with login-failed unless it was `proven`; and either way with
  // locked-out, while that user has failed too often from that address.
  Status judge(const config::Serve& limits, const Caller& caller, bool proven);

 private:
  struct Failures {
    uint64_t count = 0;
    Instant forgotten_at = 0;
  };

  Clock clock_;
  std::string secret_;
  std::mutex mutex_;
  std::map<std::string, Failures> failures_;
  Instant swept_at_ = 0;
};

}  // namespace varve::server
