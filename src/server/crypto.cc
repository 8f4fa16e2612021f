#include "server/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <cstdlib>

namespace varve::server {
namespace {

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
int length(std::string_view bytes) { return static_cast<int>(bytes.size()); }

// These calls fail only without memory or entropy, and to go on would mean a key of zeros.
void insist(bool succeeded) {
  if (!succeeded) std::abort();
}

}  // namespace

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  insist(RAND_bytes(out(bytes), length(bytes)) == 1);
  return bytes;
}

std::string sha256(std::string_view bytes) {
  std::string digest(kDigestSize, '\0');
  insist(EVP_Digest(bytes.data(), bytes.size(), out(digest), nullptr, EVP_sha256(), nullptr) == 1);
  return digest;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string digest(kDigestSize, '\0');
  insist(HMAC(EVP_sha256(), key.data(), length(key), in(bytes), bytes.size(), out(digest),
              nullptr) != nullptr);
  return digest;
}

std::string pbkdf2_sha256(std::string_view password, std::string_view salt, int iterations) {
  std::string key(kDigestSize, '\0');
  insist(PKCS5_PBKDF2_HMAC(password.data(), length(password), in(salt), length(salt), iterations,
                           EVP_sha256(), length(key), out(key)) == 1);
  return key;
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace varve::server
