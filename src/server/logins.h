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
  std::string client;    // It is the client's IP address.
  std::string endpoint;  // It is "postgres" or "http".
  std::string application;
};

// Fails with the usage error bad-password if a user's password is not a verifier.
Status check_passwords(const config::Config& config);

// It is safe to use from several threads.
class Logins {
 public:
  explicit Logins(Clock clock = steady_now);

  // For a user who does not exist or has no password, it returns a verifier that looks real and
  // matches nothing.
  [[nodiscard]] Verifier verifier(const config::Config& config, const std::string& user) const;

  // Counts an attempt, and fails with login-failed unless it was `proven`. While that user has
  // failed too often from that address, it fails with locked-out either way.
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
