#include "server/postgres/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace varve::server::postgres {
namespace {

constexpr size_t kChunk = size_t{16} << 10;

#ifdef POLLRDHUP
constexpr short kHangUp = POLLRDHUP;
#else
constexpr short kHangUp = POLLHUP;
#endif

std::unexpected<Error> lost() {
  return fail(storage_error("connection-lost", "the connection is closed", "connect again"));
}

std::unexpected<Error> bad_certificate(const std::string& file) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* cause = ERR_SYSTEM_ERROR(code) ? "it cannot be read" : ERR_reason_error_string(code);
  return fail(usage_error(
      "bad-certificate",
      "TLS cannot use " + in_quotes(file) + ": " + (cause != nullptr ? cause : "it is not valid"),
      "give a PEM certificate, and its private key with no passphrase"));
}

}  // namespace

Result<Tls> Tls::load(const std::string& cert, const std::string& key) {
  Tls tls;
  tls.context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = tls.context_.get();
  if (context == nullptr) return bad_certificate(cert);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  // Otherwise OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, cert.c_str()) != 1) return bad_certificate(cert);
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return bad_certificate(key);
  }
  return tls;
}

std::string Tls::certificate_hash() const {
  X509* certificate = SSL_CTX_get0_certificate(context_.get());
  int kind = NID_undef;
  X509_get_signature_info(certificate, &kind, nullptr, nullptr, nullptr);
  const EVP_MD* hash = EVP_get_digestbynid(kind == NID_md5 || kind == NID_sha1 ? NID_sha256 : kind);
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (hash == nullptr || X509_digest(certificate, hash, digest, &size) != 1) return "";
  return {digest, digest + size};
}

void Socket::Free::operator()(SSL* ssl) const { SSL_free(ssl); }

Socket::Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
  const int on = 1;
  fcntl(descriptor_.get(), F_SETFL, O_NONBLOCK);
  setsockopt(descriptor_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(descriptor_.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

template <class Call>
Result<size_t> Socket::persist(short event, Instant deadline, const Call& call) {
  while (true) {
    if (ssl_) ERR_clear_error();
    const auto count = static_cast<int>(call());
    if (count > 0) return count;
    if (ssl_) {
      const int cause = SSL_get_error(ssl_.get(), count);
      if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) return lost();
      event = cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return lost();
    }
    const Duration left = deadline - steady_now();
    if (left <= 0) {
      return fail(usage_error("timed-out", "the client was silent for too long", "connect again"));
    }
    pollfd waiting{descriptor_.get(), event};
    poll(&waiting, 1, static_cast<int>(std::min(left, kHour) / kMillisecond) + 1);
  }
}

Result<std::string_view> Socket::read(size_t count, Instant deadline) {
  if (received_.size() - taken_ < count) {
    // This frees a large message.
    std::string(received_, std::exchange(taken_, 0)).swap(received_);
  }
  while (received_.size() - taken_ < count) {
    char chunk[kChunk];
    received_.append(chunk, TRY(persist(POLLIN, deadline, [&] {
                       return ssl_ ? SSL_read(ssl_.get(), chunk, kChunk)
                                   : recv(descriptor_.get(), chunk, kChunk, 0);
                     })));
  }
  return std::string_view(received_).substr(std::exchange(taken_, taken_ + count), count);
}

Status Socket::write(std::string_view bytes, Duration patience) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, 16 * kChunk);
    const auto written = persist(POLLOUT, steady_now() + patience, [&] {
      return ssl_ ? SSL_write(ssl_.get(), piece.data(), static_cast<int>(piece.size()))
                  : send(descriptor_.get(), piece.data(), piece.size(), MSG_NOSIGNAL);
    });
    if (!written) return lost();  // Half a message has gone, so no more can follow.
    bytes.remove_prefix(*written);
  }
  return {};
}

Status Socket::start_tls(const Tls& tls, Instant deadline) {
  // Bytes that came in the clear would pass for encrypted ones.
  if (taken_ != received_.size()) return lost();
  TRY(write("S", deadline - steady_now()));
  ssl_.reset(SSL_new(tls.context_.get()));
  if (!ssl_ || SSL_set_fd(ssl_.get(), descriptor_.get()) != 1 ||
      !persist(POLLIN, deadline, [&] { return SSL_accept(ssl_.get()); })) {
    return lost();
  }
  return {};
}

void Socket::shut() const { shutdown(descriptor_.get(), SHUT_RDWR); }

bool Socket::peer_left() const {
  pollfd state{descriptor_.get(), kHangUp};
  return poll(&state, 1, 0) > 0;
}

}  // namespace varve::server::postgres
