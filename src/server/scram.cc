#include "server/scram.h"

#include <fmt/format.h>

#include <limits>

#include "base/base64.h"
#include "base/text.h"
#include "server/crypto.h"

namespace varve::server {

Verifier Verifier::of(std::string_view password, std::string salt, int iterations) {
  const std::string salted = pbkdf2_sha256(password, salt, iterations);
  return {iterations, std::move(salt), sha256(hmac_sha256(salted, "Client Key")),
          hmac_sha256(salted, "Server Key")};
}

std::optional<Verifier> Verifier::parse(std::string_view text) {
  const auto parts = split(text, '$');
  if (parts.size() != 3 || parts[0] != Scram::kPlain) return std::nullopt;
  const auto salting = split(parts[1], ':'), keys = split(parts[2], ':');
  if (salting.size() != 2 || keys.size() != 2) return std::nullopt;
  const int64_t iterations = parse_integer(salting[0]).value_or(0);
  Verifier verifier{static_cast<int>(iterations), from_base64(salting[1]).value_or(""),
                    from_base64(keys[0]).value_or(""), from_base64(keys[1]).value_or("")};
  if (iterations < 1 || iterations > std::numeric_limits<int>::max() || verifier.salt.empty() ||
      verifier.stored_key.size() != kDigestSize || verifier.server_key.size() != kDigestSize) {
    return std::nullopt;
  }
  return verifier;
}

std::string Verifier::text() const {
  return fmt::format("{}${}:{}${}:{}", Scram::kPlain, iterations, to_base64(salt),
                     to_base64(stored_key), to_base64(server_key));
}

bool Verifier::matches(std::string_view password) const {
  return same_secret(of(password, salt, iterations).stored_key, stored_key);
}

std::optional<std::string> Scram::challenge(std::string_view mechanism, std::string_view first) {
  // The parts are the binding, an identity to act as (never accepted), the user (named at start-up
  // instead) and the nonce.
  const auto parts = split(first, ',');
  if (parts.size() < 4 || !parts[1].empty() || !parts[2].starts_with("n=") ||
      !parts[3].starts_with("r=") || parts[3].size() == 2) {
    return std::nullopt;
  }
  const bool offered = !binding_.empty();
  const bool bound = offered && mechanism == kBound && parts[0] == "p=tls-server-end-point";
  // "y" says that the client saw no offer to bind, so someone on the way removed it.
  const bool plain = mechanism == kPlain && (parts[0] == "n" || (parts[0] == "y" && !offered));
  if (!bound && !plain) return std::nullopt;

  const std::string header = fmt::format("{},,", parts[0]);
  const std::string nonces = fmt::format("{}{}", parts[3], nonce_);
  std::string answer =
      fmt::format("{},s={},i={}", nonces, to_base64(verifier_.salt), verifier_.iterations);
  expected_ = fmt::format("c={},{},", to_base64(bound ? header + binding_ : header), nonces);
  transcript_ = fmt::format("{},{},", first.substr(header.size()), answer);
  return answer;
}

std::optional<std::string> Scram::verify(std::string_view last) const {
  const size_t proof_at = last.rfind(",p=");
  if (expected_.empty() || !last.starts_with(expected_) || proof_at == std::string_view::npos) {
    return std::nullopt;
  }
  std::string key = from_base64(last.substr(proof_at + 3)).value_or("");
  if (key.size() != kDigestSize) return std::nullopt;

  const std::string signed_text = transcript_ + std::string(last.substr(0, proof_at));
  const std::string signature = hmac_sha256(verifier_.stored_key, signed_text);
  for (size_t i = 0; i < kDigestSize; ++i) key[i] = static_cast<char>(key[i] ^ signature[i]);
  if (!same_secret(sha256(key), verifier_.stored_key)) return std::nullopt;
  return "v=" + to_base64(hmac_sha256(verifier_.server_key, signed_text));
}

}  // namespace varve::server
