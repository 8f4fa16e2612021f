#include "server/logins.h"

#include <algorithm>

#include "base/text.h"
#include "server/crypto.h"

namespace varve::server {

Status check_passwords(const config::Config& config) {
  for (const auto& user : config.access.users) {
    if (user.password.empty() || Verifier::parse(user.password)) continue;
    return fail(usage_error("bad-password",
                            "the password of " + in_quotes(user.name) + " is not a SCRAM verifier",
                            "give what `varve passwd` prints, never the password itself")
                    .at(user.file, user.line));
  }
  return {};
}

Logins::Logins(Clock clock) : clock_(std::move(clock)), secret_(random_bytes(kDigestSize)) {}

Verifier Logins::verifier(const config::Config& config, const std::string& user) const {
  const auto found = std::ranges::find(config.access.users, user, &config::User::name);
  if (found != config.access.users.end()) {
    if (auto verifier = Verifier::parse(found->password)) return *std::move(verifier);
  }
  return {.salt = hmac_sha256(secret_, user).substr(0, Verifier::kSaltSize),
          .stored_key = random_bytes(kDigestSize),
          .server_key = random_bytes(kDigestSize)};
}

Status Logins::judge(const config::Serve& limits, const Caller& caller, bool proven) {
  // Failures are counted by address too, so that a stranger's guesses lock out nobody else.
  const std::string key = sha256(caller.client + " " + caller.user);
  const std::scoped_lock lock(mutex_);
  const Instant now = clock_();
  if (now >= swept_at_ + kSecond) {
    std::erase_if(failures_, [&](const auto& entry) { return entry.second.forgotten_at <= now; });
    swept_at_ = now;
  }
  Failures& failures = failures_[key];
  if (failures.forgotten_at <= now) failures = {};
  if (failures.count >= limits.max_login_attempts) {
    return fail(usage_error("locked-out", "too many failed log-ins as " + in_quotes(caller.user),
                            "try again in " + format_duration(failures.forgotten_at - now)));
  }
  if (proven) {
    failures_.erase(key);
    return {};
  }
  failures = {failures.count + 1, now + limits.lockout};
  return fail(usage_error("login-failed",
                          "password authentication failed for user " + in_quotes(caller.user),
                          "check the user's name and password"));
}

}  // namespace varve::server
