// SCRAM-SHA-256 (RFC 5802 and 7677), with verifiers in PostgreSQL's format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace varve::server {

struct Verifier {
  static constexpr int kIterations = 4096;
  static constexpr size_t kSaltSize = 16;

  int iterations = kIterations;
  std::string salt;
  std::string stored_key;
  std::string server_key;

  static Verifier of(std::string_view password, std::string salt, int iterations = kIterations);

  // The text is SCRAM-SHA-256$<iterations>:<salt>$<stored key>:<server key>.
  static std::optional<Verifier> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] bool matches(std::string_view password) const;
};

// The server's side of one exchange.
class Scram {
 public:
  static constexpr std::string_view kPlain = "SCRAM-SHA-256";
  static constexpr std::string_view kBound = "SCRAM-SHA-256-PLUS";

  // `binding` is the hash of the server's certificate if kBound was offered, and otherwise empty.
  Scram(Verifier verifier, std::string nonce, std::string binding)
      : verifier_(std::move(verifier)), nonce_(std::move(nonce)), binding_(std::move(binding)) {}

  // Returns the answer to the client's first message, or nothing if that is malformed.
  std::optional<std::string> challenge(std::string_view mechanism, std::string_view first);

  // Returns the answer to the client's last message, or nothing unless that proves the password.
  [[nodiscard]] std::optional<std::string> verify(std::string_view last) const;

 private:
  Verifier verifier_;
  std::string nonce_;
  std::string binding_;
  std::string expected_;    // The client's last message must start with this.
  std::string transcript_;  // It holds the first two messages, which the proof signs.
};

}  // namespace varve::server
