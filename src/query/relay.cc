#include "query/relay.h"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/http_library.h"
#include "base/text.h"

namespace varve::query {
namespace {

constexpr const char* kHost = "127.0.0.1";
constexpr size_t kMostThreads = 1'024;  // Each of DuckDB's connections holds one.

// DuckDB does not try again after this status, and the store has done so already.
constexpr int kFailed = httplib::FailedDependency_424;

}  // namespace

// A file's URL ends in /<lane's number>/<hash of the folder>/<path>. Each query takes the lowest
// number that is free, so that URLs recur and DuckDB's caches serve.
struct Relay::Lane {
  struct Folder {
    std::shared_ptr<store::ObjectStore> store;
    std::string key;
    std::string relayed_url;
  };

  Result<std::shared_ptr<store::ObjectReader>> open(const std::string& hash,
                                                    const std::string& path) {
    std::unique_lock lock(mutex);
    if (failure) return fail(*failure);
    const auto folder = folders.find(hash);
    if (folder == folders.end()) return fail(storage_error("query-storage", "no such folder", ""));
    if (const auto& known = files[hash + path]) return known;
    lock.unlock();
    std::shared_ptr opened = TRY(folder->second.store->open_sparse(folder->second.key + path));
    lock.lock();
    return files[hash + path] = opened;
  }

  Status answer(const std::string& hash, const std::string& path, const httplib::Request& request,
                httplib::Response& response) {
    const CallScope scope(call);
    const auto file = TRY(open(hash, path));
    const uint64_t size = file->info().size;
    const auto [first, last] = request.ranges.empty() ? httplib::Range(0, size) : request.ranges[0];
    const uint64_t begin = std::min<uint64_t>(first, size);
    const auto bytes = std::make_shared<Buffer<char>>(
        request.method == "HEAD" ? 0 : std::clamp<uint64_t>(last + 1, begin, size) - begin);
    TRY(file->read(begin, *bytes));
    response.set_header("ETag", '"' + file->info().stamp + '"');
    response.set_content_provider(
        size, "application/octet-stream", [bytes](size_t, size_t, httplib::DataSink& sink) {
          return !bytes->empty() && sink.write(bytes->data(), bytes->size());
        });
    return {};
  }

  const Call call;
  std::optional<int64_t> number;  // The State's mutex guards this.
  std::mutex mutex;
  std::map<std::string, Folder> folders;  // The keys are their hashes.
  std::map<std::string, std::shared_ptr<store::ObjectReader>> files;
  std::optional<Error> failure;
};

struct Relay::State {
  ~State() {
    if (server) server->stop();
  }

  Status start() {
    // The library has the whole process ignore SIGPIPE. It is enough that its own threads block it.
    struct sigaction before{};
    sigaction(SIGPIPE, nullptr, &before);
    auto made = std::make_unique<httplib::Server>();
    sigaction(SIGPIPE, &before, nullptr);
    made->new_task_queue = [] { return new httplib::ThreadPool(2, kMostThreads); };
    made->set_socket_options([](int) {});  // By default another process could share the port.
    made->set_tcp_nodelay(true);
    made->set_pre_routing_handler([this](const auto& request, auto& response) {
      handle(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    const int port = made->bind_to_any_port(kHost);
    if (port < 0) {
      return fail(storage_error("query-storage", "cannot listen on this machine's loopback",
                                "a query of a history on S3 needs a free port of 127.0.0.1"));
    }
    address = fmt::format("{}:{}", kHost, port);
    server = std::move(made);
    thread = std::jthread([this] {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      server->listen_after_bind();
    });
    server->wait_until_ready();
    return {};
  }

  void handle(const httplib::Request& request, httplib::Response& response) {
    // As the server is also DuckDB's proxy, the path may be a whole URL.
    const std::string& whole = request.path;
    const size_t host = whole.find(address);
    const std::string path = host == whole.npos ? whole : whole.substr(host + address.size());
    const std::vector<std::string_view> parts = split(path, '/');
    const std::shared_ptr<Lane> lane =
        parts.size() > 3 && has_secret(request) ? find(parse_integer(parts[1])) : nullptr;
    if (!lane) return void(response.status = httplib::Forbidden_403);
    const Status answered = without_exceptions([&] {
      return lane->answer(std::string(parts[2]), path.substr(parts[3].data() - path.data()),
                          request, response);
    });
    if (answered) return;
    response.status = kFailed;
    const std::scoped_lock lock(lane->mutex);
    lane->failure = answered.error();
  }

  [[nodiscard]] bool has_secret(const httplib::Request& request) const {
    const std::string given = request.get_header_value(duck::Database::kRelaySecretHeader);
    return given.size() == secret.size() &&
           CRYPTO_memcmp(given.data(), secret.data(), secret.size()) == 0;
  }

  std::shared_ptr<Lane> find(std::optional<int64_t> number) {
    const std::scoped_lock lock(mutex);
    const auto found = lanes.find(number.value_or(-1));
    return found == lanes.end() ? nullptr : found->second;
  }

  std::mutex mutex;
  std::map<int64_t, std::shared_ptr<Lane>> lanes;
  const std::string secret = random_uuid();
  std::string address;
  std::unique_ptr<httplib::Server> server;
  std::jthread thread;
};

Relay::Relay() : state_(std::make_shared<State>()) {}

Relay::Lease::Lease(const Relay& relay, Call call)
    : state_(relay.state_), lane_(std::make_shared<Lane>(std::move(call))) {}

Relay::Lease::~Lease() {
  const std::scoped_lock lock(state_->mutex);
  if (lane_->number) state_->lanes.erase(*lane_->number);
}

Result<std::string> Relay::Lease::folder_of(const table::Table& table,
                                            const duck::Database& database) {
  std::string url = table.store().url(table.key(""));
  if (!url.starts_with("s3://")) return url;
  std::unique_lock lock(state_->mutex);
  if (!state_->server) TRY(state_->start());
  for (int64_t number = 0; !lane_->number; ++number) {
    if (state_->lanes.try_emplace(number, lane_).second) lane_->number = number;
  }
  const std::string hash = hash128(url).hex();
  std::string relayed = fmt::format("http://{}/{}/{}/", state_->address, *lane_->number, hash);
  lock.unlock();
  TRY(database.reach(state_->address, state_->secret));
  const std::scoped_lock own(lane_->mutex);
  lane_->folders.try_emplace(hash, table.shared_store(), table.key(""), relayed);
  return relayed;
}

Error Relay::Lease::explained(Error error) const {
  const std::scoped_lock lock(lane_->mutex);
  if (lane_->failure && error.code == "query-storage") {
    return storage_error(
        error.code, lane_->failure->text(),
        lane_->failure->kind == ErrorKind::NotFound ? error.hint : lane_->failure->hint);
  }
  for (const auto& [hash, folder] : lane_->folders) {
    for (size_t at = 0; (at = error.message.find(folder.relayed_url)) != std::string::npos;)
      error.message.replace(at, folder.relayed_url.size(), folder.store->url(folder.key));
  }
  return error;
}

}  // namespace varve::query
