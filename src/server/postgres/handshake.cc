#include "server/postgres/handshake.h"

#include "base/base64.h"
#include "base/text.h"
#include "server/crypto.h"
#include "server/postgres/messages.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {
namespace {

constexpr uint64_t kLargestBeforeLogin = 10'000;
constexpr size_t kLongestName = 256;  // A stranger's choice of name goes in the log.
constexpr size_t kNonceSize = 18;
constexpr int kProtocol = 3 << 16;

enum Authentication : uint8_t { Ok = 0, Sasl = 10, SaslContinue = 11, SaslFinal = 12 };

Result<std::string_view> read_body(Socket& socket, uint64_t largest, Instant deadline) {
  const auto size = Reader(TRY(socket.read(4, deadline))).number<uint32_t>();
  if (size < 4) return fail(bad_message("a message is shorter than its own length"));
  if (size - 4 > largest) {
    return fail(usage_error("message-too-large", "a message is over " + format_bytes(largest),
                            "send less at once"));
  }
  return socket.read(size - 4, deadline);
}

// Applies options such as PGOPTIONS='-c varve.valid_time=2024-03-01'. A backslash keeps a space in
// a word.
Status set_options(std::string_view options, Settings& settings) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < options.size(); ++i) {
    if (options[i] == ' ') {
      words.emplace_back();
    } else {
      words.back() += options[i] == '\\' && i + 1 < options.size() ? options[++i] : options[i];
    }
  }
  for (std::string_view word : words) {
    if (word.starts_with("-c") || word.starts_with("--")) word.remove_prefix(2);
    if (word.empty()) continue;
    const std::string_view name = word.substr(0, word.find('='));
    TRY(settings.set(name, word.substr(std::min(word.size(), name.size() + 1))));
  }
  return {};
}

Error ignored(std::string_view setting, std::string hint) {
  return usage_error("bad-setting", fmt::format("the {} given at log-in is not used", setting),
                     std::move(hint));
}

class Handshake {
 public:
  Handshake(const ServerContext& context, Client& client)
      : context_(context), client_(client), deadline_(steady_now() + limits_.login_timeout) {}

  Result<std::optional<Login>> run() {
    // A client may ask for GSS encryption and then for TLS before it starts.
    for (int packet = 0; packet < 3; ++packet) {
      const std::string body(TRY(read_body(client_.socket, kLargestBeforeLogin, deadline_)));
      const Opening opening = TRY(parse_opening(body));
      if (const auto* startup = std::get_if<Startup>(&opening)) return TRY(log_in(*startup));
      if (const auto* cancel = std::get_if<CancelRequest>(&opening)) {
        context_.clients.cancel(cancel->process, cancel->secret);
        return std::nullopt;
      }
      if (std::holds_alternative<TlsRequest>(opening) && context_.tls && !is_encrypted()) {
        TRY(client_.socket.start_tls(*context_.tls, deadline_));
      } else {
        out_.byte('N');
        TRY(send());
      }
    }
    return fail(bad_message("the client did not start"));
  }

 private:
  [[nodiscard]] bool is_encrypted() const { return client_.socket.is_encrypted(); }
  Status send() { return client_.socket.write(out_.take(), deadline_ - steady_now()); }

  void say(Authentication step, std::string_view data) {
    const auto message = out_.message('R');
    out_.int32(+step).bytes(data);
  }

  Result<std::string_view> ask(Authentication step, std::string_view data) {
    say(step, data);
    TRY(send());
    const Frame frame = TRY(read_frame(client_.socket, kLargestBeforeLogin, deadline_));
    if (frame.type != 'p') return fail(bad_message("the client did not answer with a password"));
    return frame.body;
  }

  // Says that only 3.0 is spoken, to a client that asks for more.
  void negotiate(const Startup& startup) {
    Writer extensions;
    int count = 0;
    for (const auto& [name, value] : startup.parameters) {
      if (!name.starts_with("_pq_.")) continue;
      extensions.string(name);
      ++count;
    }
    if (startup.minor_version == 0 && count == 0) return;
    const auto message = out_.message('v');
    out_.int32(kProtocol).int32(count).bytes(extensions.take());
  }

  Result<Login> read_startup(const Startup& startup) const {
    Login login{.caller = {.client = client_.address, .endpoint = "postgres"}};
    TRY(login.settings.set("varve.dialect", limits_.dialect));
    for (const auto& [name, value] : startup.parameters) {
      if (name == "TimeZone" && limits_.dialect == "duckdb") {
        // JDBC sends its host's zone unasked, under this spelling. Programs count on getting UTC.
        if (value != "UTC")
          login.notices.push_back(ignored(name, "SET TIME ZONE to have another than UTC"));
      } else if (name == "user") {
        login.caller.user = value;
      } else if (name == "database") {
        login.database = value;
      } else if (name == "options") {
        TRY(set_options(value, login.settings));
      } else if (const Status set = login.settings.set(name, value); !set) {
        // Drivers send settings unasked, and are told what holds instead.
        if (name.starts_with("varve.")) return fail(set.error());
        if (ascii_lower(name) == "timezone")
          login.notices.push_back(ignored(name, set.error().hint));
      }
    }
    if (login.caller.user.empty() || login.caller.user.size() > kLongestName) {
      return fail(bad_message("the user's name is missing, or too long"));
    }
    if (login.database.empty()) login.database = login.caller.user;
    login.caller.application = *login.settings.get("application_name");
    return login;
  }

  Status authenticate(const Login& login) {
    const std::string binding = is_encrypted() ? context_.tls->certificate_hash() : "";
    Writer mechanisms;
    if (!binding.empty()) mechanisms.string(Scram::kBound);
    mechanisms.string(Scram::kPlain).byte(0);

    Scram scram(login.verifier, to_base64(random_bytes(kNonceSize)), binding);
    Reader first(TRY(ask(Sasl, mechanisms.take())));
    const std::string_view mechanism = first.string();
    const auto challenge = scram.challenge(mechanism, first.value().value_or(""));
    if (!challenge) return fail(bad_message("the client's SCRAM message is malformed"));
    const auto signature = scram.verify(TRY(ask(SaslContinue, *challenge)));
    TRY(context_.service.admit(login.caller, signature.has_value()));
    say(SaslFinal, *signature);
    return {};
  }

  std::unexpected<Error> refuse(const Login& login, Error error) const {
    ++context_.service.metrics().connections_refused;
    context_.service.log_refusal(login.caller, "", error);
    return fail(std::move(error));
  }

  Result<Login> log_in(const Startup& startup) {
    Login login = TRY(read_startup(startup));
    if (context_.requires_tls && !is_encrypted()) {
      return refuse(login, usage_error("tls-required", "this server takes only TLS connections",
                                       "connect with sslmode=verify-full"));
    }
    negotiate(startup);
    login.verifier = context_.service.verifier(login.caller.user);
    TRY(authenticate(login));
    say(Ok, "");
    TRY(send());
    const Status seated = context_.clients.seat(client_, login.caller.user, limits_);
    if (!seated) return refuse(login, seated.error());
    return login;
  }

  const ServerContext& context_;
  Client& client_;
  const config::Serve limits_ = context_.service.limits();
  const Instant deadline_;
  Writer out_;
};

}  // namespace

Result<Frame> read_frame(Socket& socket, uint64_t largest, Instant deadline) {
  const char type = TRY(socket.read(1, deadline)).front();
  return Frame{type, TRY(read_body(socket, largest, deadline))};
}

Result<std::optional<Login>> shake_hands(const ServerContext& context, Client& client) {
  return Handshake(context, client).run();
}

}  // namespace varve::server::postgres
