#include "server/postgres/clients.h"

#include <algorithm>
#include <system_error>

#include "base/parallel.h"
#include "base/text.h"
#include "server/crypto.h"

namespace varve::server::postgres {
namespace {

constexpr ptrdiff_t kMostLoggingIn = 256;
constexpr size_t kSecretSize = 4;  // Protocol 3.0 fixes this.

}  // namespace

Client::Client(Descriptor descriptor, std::string from, uint32_t number)
    : socket(std::move(descriptor)),
      address(std::move(from)),
      process(number),
      secret(random_bytes(kSecretSize)) {}

void Client::run_under(const std::stop_source& query) {
  const std::scoped_lock lock(mutex_);
  running_ = query;
  if (ended_) running_.request_stop();
}

void Client::idle() { run_under(std::stop_source(std::nostopstate)); }

void Client::cancel() {
  const std::scoped_lock lock(mutex_);
  running_.request_stop();
}

void Client::end() {
  ended_ = true;
  socket.shut();
  cancel();
}

Clients::~Clients() {
  std::unique_lock lock(mutex_);
  for (Client& client : clients_) client.end();
  lock.unlock();
  // A thread may walk the list until it ends, so none is removed before all have.
  for (Client& client : clients_) client.thread_.join();
}

void Clients::start(Descriptor descriptor, std::string address,
                    const std::function<void(Client&)>& serve) {
  const std::scoped_lock lock(mutex_);
  const auto is_logging_in = [](const Client& one) { return one.user_.empty() && !one.ended_; };
  if (std::ranges::count_if(clients_, is_logging_in) >= kMostLoggingIn) {
    std::ranges::find_if(clients_, is_logging_in)->end();
  }
  Client& client = clients_.emplace_back(std::move(descriptor), std::move(address), ++started_);
  try {
    client.thread_ = start_thread([this, &client, serve](const std::stop_token&) {
      serve(client);
      const std::scoped_lock finishing(mutex_);
      client.end();
      client.finished_ = true;
    });
  } catch (const std::system_error&) {
    clients_.pop_back();  // The system has no thread to spare; the others go on.
  }
}

Status Clients::seat(Client& client, const std::string& user, const config::Serve& limits) {
  const std::scoped_lock lock(mutex_);
  uint64_t all = 0, theirs = 0;
  for (const Client& other : clients_) {
    if (other.user_.empty() || other.finished_) continue;
    ++all;
    if (other.user_ == user) ++theirs;
  }
  if (all < limits.max_connections && theirs < limits.max_user_connections) {
    client.user_ = user;
    return {};
  }
  return fail(usage_error(
      "too-many-connections",
      "too many connections" + (all < limits.max_connections ? " for " + in_quotes(user) : ""),
      "close one, or try again later"));
}

void Clients::cancel(uint32_t process, std::string_view secret) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(clients_, process, &Client::process);
  if (found != clients_.end() && same_secret(found->secret, secret)) found->cancel();
}

void Clients::sweep() {
  const std::scoped_lock lock(mutex_);
  clients_.remove_if([](const Client& client) { return client.finished_; });
  for (Client& client : clients_) {
    if (client.socket.peer_left()) client.cancel();
  }
}

}  // namespace varve::server::postgres
