// The open connections, and what their threads may do to each other: count, cancel and end.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "config/serve.h"
#include "server/postgres/socket.h"

namespace varve::server::postgres {

class Client {
 public:
  Client(Descriptor descriptor, std::string from, uint32_t number);

  Socket socket;
  const std::string address;
  const uint32_t process;  // A request to cancel must give both this and `secret`.
  const std::string secret;

  // Names the query that cancel() stops from now on.
  void run_under(const std::stop_source& query);

  // Leaves no query for cancel() to stop, so that a late one cannot hit a half-read result.
  void idle();

  void cancel();

  // Closes the socket, and stops the query now running and any that follows.
  void end();

 private:
  friend class Clients;

  std::mutex mutex_;
  std::stop_source running_{std::nostopstate};
  std::atomic<bool> ended_ = false;

  // It is empty until the client has logged in. Clients guards both this and `finished_`.
  std::string user_;
  bool finished_ = false;
  std::jthread thread_;
};

// It is safe to use from several threads.
class Clients {
 public:
  ~Clients();

  // Calls `serve` on a new thread. If too many are still logging in, the oldest of them is ended,
  // so sockets that stall cannot keep users out.
  void start(Descriptor descriptor, std::string address, const std::function<void(Client&)>& serve);

  // Counts the client as logged in, or fails with too-many-connections.
  Status seat(Client& client, const std::string& user, const config::Serve& limits);

  void cancel(uint32_t process, std::string_view secret);

  // Frees the clients that have finished, and cancels the queries of those that hung up.
  void sweep();

 private:
  std::mutex mutex_;
  std::list<Client> clients_;  // The oldest is first.
  uint32_t started_ = 0;
};

}  // namespace varve::server::postgres
