// What SFTP and HTTP have in common: a connection by libcurl, and fetching a file that stands
// still.
#pragma once

#include <curl/curl.h>

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "pull/source.h"

namespace varve::pull {

// Requests run one after another, and keep their connection. Host keys and certificates are
// checked.
class Connection {
 public:
  // It takes the body's pieces. An empty one asks for no body.
  using Sink = std::function<Status(std::string_view)>;

  explicit Connection(Duration timeout);
  Connection(const Connection&) = delete;

  void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }
  [[nodiscard]] CURL* handle() const { return handle_.get(); }

  // Makes one request. A failure has no place, since the URL may hold a secret.
  Status request(const std::string& url, const Sink& sink);

  // Returns the size and time that the last answer stated, with a stamp made of them. The stamp is
  // empty if it stated no time.
  [[nodiscard]] store::ObjectInfo stated() const;

  // Returns the outcome of the last request.
  [[nodiscard]] CURLcode outcome() const { return outcome_; }

 private:
  static size_t receive(char* bytes, size_t size, size_t count, void* self);
  static int tick(void* self, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t);

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  const Duration timeout_;
  CURLcode outcome_ = CURLE_OK;

  // These belong to the request in hand.
  const Sink* sink_ = nullptr;
  Status failure_;
  curl_off_t received_ = 0;
  Duration heard_at_ = 0;
};

// Returns a sink that appends a listing to `text`, and fails once that is unreasonably long.
Connection::Sink listing_into(std::string& text);

// Waits, if the file is new, until enough time has passed since it was looked at that a write would
// show in its size or time. Servers give times in whole seconds, by a clock that may be off.
Status let_settle(const store::ObjectInfo& file, Instant looked_at);

}  // namespace varve::pull
