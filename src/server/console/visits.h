// Who is logged in to the console. A browser holds a random token, in a cookie.
#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "base/base64.h"
#include "server/crypto.h"
#include "server/service.h"

namespace varve::server::console {

// It is safe to use from several threads.
class Visits {
 public:
  explicit Visits(const Service& service) : service_(service) {}

  // Starts a visit for a user who has proven `verifier`, and returns its token. Past
  // max_user_connections, that user's least recently used visit ends.
  std::string begin(const std::string& user, Verifier verifier) {
    std::string token = to_base64(random_bytes(kDigestSize));
    const uint64_t most = service_.limits().max_user_connections;
    const std::scoped_lock lock(mutex_);
    visits_.push_front({sha256(token), user, std::move(verifier), steady_now()});
    uint64_t count = 0;
    visits_.remove_if([&](const Visit& visit) { return visit.user == user && ++count > most; });
    return token;
  }

  // Returns nothing once the visit has been idle too long, or its user's password has changed.
  std::optional<std::string> user_of(const std::string& token) {
    const std::scoped_lock lock(mutex_);
    const auto visit = std::ranges::find(visits_, sha256(token), &Visit::digest);
    if (visit == visits_.end()) return {};
    if (steady_now() - visit->used > service_.limits().idle_timeout ||
        !service_.still_admits(visit->user, visit->verifier)) {
      visits_.erase(visit);
      return {};
    }
    visit->used = steady_now();
    visits_.splice(visits_.begin(), visits_, visit);
    return visit->user;
  }

  void end(const std::string& token) {
    const std::string digest = sha256(token);
    const std::scoped_lock lock(mutex_);
    visits_.remove_if([&](const Visit& visit) { return visit.digest == digest; });
  }

 private:
  struct Visit {
    // Only the token's hash is kept, so that the time a search takes reveals nothing of the token.
    std::string digest;
    std::string user;
    Verifier verifier;
    Instant used;
  };

  const Service& service_;
  std::mutex mutex_;
  std::list<Visit> visits_;  // The most recently used is first.
};

}  // namespace varve::server::console
