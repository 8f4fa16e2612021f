#include "pull/transfer.h"

#include <fmt/format.h>

#include "base/call.h"

namespace varve::pull {
namespace {

Error failure_of(CURLcode outcome, const std::string& message, bool is_sftp) {
  switch (outcome) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return is_sftp ? storage_error("untrusted-source",
                                     "the server's host key is unknown, or has changed",
                                     "check the key with the sender, and add it to the file "
                                     "`known_hosts`; ssh-keyscan prints it")
                     : storage_error("untrusted-source",
                                     "the server's certificate is not trusted: " + message,
                                     "if a private authority signed it, name that one's "
                                     "certificate as `ca_file`");
    case CURLE_LOGIN_DENIED:
      return storage_error("source-denied", "the server refused the login",
                           "check the user in `url`, and `key_file` or `password`");
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
      return storage_error("broken-transfer", "the transfer broke: " + message,
                           "pull again; nothing of this file was landed");
    default:
      return storage_error("source-down", message, "check `url` and the server, then pull again");
  }
}

}  // namespace

Connection::Connection(Duration timeout)
    : handle_(curl_easy_init(), curl_easy_cleanup), timeout_(timeout) {
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FILETIME, 1L);
  set(CURLOPT_USERAGENT, "varve");
  set(CURLOPT_BUFFERSIZE, 256L << 10);
  set(CURLOPT_CONNECTTIMEOUT_MS, std::max<Duration>(1, timeout / kMillisecond));
  set(CURLOPT_ERRORBUFFER, message_.data());
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, tick);
  set(CURLOPT_XFERINFODATA, this);
}

size_t Connection::receive(char* bytes, size_t size, size_t count, void* self) {
  auto& connection = *static_cast<Connection*>(self);
  if (!*connection.sink_) return size * count;
  connection.failure_ =
      without_exceptions([&] { return (*connection.sink_)({bytes, size * count}); });
  return connection.failure_ ? size * count : CURL_WRITEFUNC_ERROR;
}

int Connection::tick(void* self, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
  auto& connection = *static_cast<Connection*>(self);
  if (connection.sink_ == nullptr) return 0;
  if (connection.failure_) connection.failure_ = check_not_stopped();
  if (std::exchange(connection.received_, done) != done) {
    connection.heard_at_ = steady_now();
    Call::current().report(Progress::Unit::Bytes, done, total);
  } else if (steady_now() - connection.heard_at_ > connection.timeout_) {
    connection.failure_ = fail(storage_error(
        "source-down", "the server sent nothing for " + format_duration(connection.timeout_),
        "pull again, or raise `timeout`"));
  }
  return connection.failure_ ? 0 : 1;
}

Status Connection::request(const std::string& url, const Sink& sink) {
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_NOBODY, sink ? 0L : 1L);
  sink_ = &sink;
  failure_ = {};
  received_ = 0;
  heard_at_ = steady_now();
  outcome_ = curl_easy_perform(handle_.get());
  sink_ = nullptr;
  TRY(Status(failure_));
  if (outcome_ == CURLE_OK) return {};
  const std::string message = message_[0] != 0 ? message_.data() : curl_easy_strerror(outcome_);
  return fail(failure_of(outcome_, message, url.starts_with("sftp:")));
}

store::ObjectInfo Connection::stated() const {
  curl_off_t size = -1, seconds = -1;
  curl_easy_getinfo(handle(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
  curl_easy_getinfo(handle(), CURLINFO_FILETIME_T, &seconds);
  store::ObjectInfo file{.size = static_cast<uint64_t>(std::max<curl_off_t>(size, 0))};
  if (seconds < 0) return file;
  file.stamp = fmt::format("{} {}", seconds, file.size);
  file.modified = seconds * kSecond;
  return file;
}

Connection::Sink listing_into(std::string& text) {
  return [&text](std::string_view bytes) -> Status {
    constexpr size_t kLongest = size_t{64} << 20;
    if (text.append(bytes).size() <= kLongest) return {};
    return fail(storage_error("source-down", "the folder's listing is longer than 64 MB",
                              "if the URL is one file, remove `name`"));
  };
}

Status let_settle(const store::ObjectInfo& file, Instant looked_at) {
  constexpr Duration kNew = 10 * kMinute, kQuiet = 1500 * kMillisecond;
  return file.modified > looked_at - kNew ? wait_until(looked_at + kQuiet) : Status();
}

}  // namespace varve::pull
