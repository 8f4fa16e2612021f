#include "server/console/console.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/base64.h"
#include "base/json.h"
#include "base/text.h"
#include "server/console/bodies.h"
#include "server/console/http.h"
#include "server/console/pages.h"
#include "server/console/table_metrics.h"
#include "server/console/visits.h"
#include "server/postgres/socket.h"

namespace varve::server::console {
namespace {

using postgres::Tls;

constexpr uint64_t kLargestBody = uint64_t{1} << 20;
constexpr uint64_t kLargestLogin = 4096;
constexpr uint64_t kUsualRows = 1000;
constexpr size_t kLongestLateMessage = 4096;

// Trusted Types make the browser refuse any string as markup, so no cell can become some.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

constexpr std::pair<std::string_view, int> kStatuses[] = {
    {"login-failed", 401}, {"login-required", 401}, {"not-allowed", 403},
    {"read-only", 403},    {"not-found", 404},      {"locked-out", 429}};

std::string error_json(const Error& error) {
  Json json = {{"code", error.code}, {"message", error.message}, {"hint", error.hint}};
  if (error.file == "query") json.update({{"line", error.line}, {"column", error.column}});
  return json_text(json);
}

HttpResponse error_response(const Error& error) {
  HttpResponse response{.status = error.kind == ErrorKind::Usage ? 400 : 503};
  for (const auto& [code, status] : kStatuses) {
    if (code == error.code) response.status = status;
  }
  response.body = error_json(error);
  return response;
}

std::unexpected<Error> bad_request(std::string message) {
  return fail(usage_error("bad-request", std::move(message), "see docs/console.md"));
}

// Another site's page cannot send this type without the server's leave, which is never given.
Status check_is_json(const HttpRequest& request) {
  if (ascii_lower(request.header("content-type")).starts_with("application/json")) return {};
  return bad_request("the Content-Type must be application/json");
}

template <class Read>
auto read_body(const HttpRequest& request, const Read& read) -> decltype(read_json("", read)) {
  auto value = read_json(request.body, read);
  if (!value) return bad_request(value.error().message);
  return value;
}

Result<std::optional<Instant>> read_time(const Json& json, const char* name) {
  const std::string given =
      json.contains(name) && !json[name].is_null() ? json[name].get<std::string>() : "";
  const std::string_view text = trim(given);
  const auto time = ascii_lower(text) == "now" ? system_now() : parse_instant(text);
  if (time || text.empty()) return time;
  return fail(usage_error("bad-time", in_quotes(text) + " is not a time",
                          "write a date or a timestamp, such as 2024-03-05 or 2024-03-05 09:30"));
}

Result<query::Times> read_times(const Json& json) {
  return query::Times{TRY(read_time(json, "valid_time")), TRY(read_time(json, "system_time")),
                      std::string(trim(json.value("mark", "")))};
}

struct Comparison {
  query::Diff diff;
  uint64_t skipped = 0;
};

Result<Comparison> read_comparison(const Json& json) {
  const uint64_t skipped = json.value("offset", uint32_t{0});
  return Comparison{{.table = json.at("table"),
                     .from = TRY(read_times(json.at("from"))),
                     .to = TRY(read_times(json.value("to", Json::object()))),
                     .key = json.value("key", std::vector<std::string>()),
                     .limit = skipped + json.value("limit", uint32_t{kUsualRows})},
                    skipped};
}

struct Question {
  Request request;
  uint64_t limit = 0;
  std::string failure_mark;
};

Result<Question> read_question(const Json& json) {
  Question question{
      {.sql = json.at("sql")}, json.value("limit", kUsualRows), json.value("failure_mark", "")};
  query::Options& options = question.request.options;
  options.times = TRY(read_times(json));
  options.tells_places = true;
  for (const Json& value : json.value("parameters", Json::array())) {
    query::Parameter& parameter = options.parameters.emplace_back();
    if (!value.is_null()) parameter.text = value.get<std::string>();
  }
  return question;
}

// Cookies are not kept apart by port, so the name keeps two consoles on one host apart.
std::string cookie_start(const HttpRequest& request) {
  return fmt::format("varve_{}=", request.port);
}

std::string token_of(const HttpRequest& request) {
  const std::string cookies = request.header("cookie");
  const std::string start = cookie_start(request);
  for (const std::string_view cookie : split(cookies, ';')) {
    if (trim(cookie).starts_with(start)) return std::string(trim(cookie).substr(start.size()));
  }
  return "";
}

Caller caller_of(const HttpRequest& request, std::string user) {
  return {.user = std::move(user), .client = request.client, .endpoint = "http"};
}

// It is safe to use from any number of threads.
class Console {
 public:
  Console(Service& service, Endpoint endpoint, std::optional<Tls> tls)
      : service_(service), endpoint_(std::move(endpoint)), visits_(service), tls_(std::move(tls)) {}

  Result<HttpResponse> respond(const HttpRequest& request) {
    if (request.method == "POST") TRY(check_is_json(request));
    const std::string route = request.method + " " + request.path;
    if (route == "POST /api/login") return log_in(request);
    if (route == "POST /api/logout") return log_out(request);
    if (route == "POST /api/query") return answer(request, false);
    if (route == "POST /api/csv") return answer(request, true);
    if (route == "POST /api/diff") return compare(request);
    if (route == "GET /api/catalog") return catalog(request);
    if (route == "GET /api/visit") {
      return HttpResponse{.body = json_text({{"user", TRY(identify(request)).user},
                                             {"reloads", service_.metrics().reloads.load()}})};
    }
    if (route == "GET /healthz") return HttpResponse{.type = "text/plain", .body = "ok\n"};
    if (route == "GET /metrics") {
      // It needs no log-in, so only one caller at a time may have the tables read.
      const std::scoped_lock lock(measuring_);
      return HttpResponse{
          .type = "text/plain; version=0.0.4; charset=utf-8",
          .body = metrics_text(service_.metrics()) + table_metrics_text(*service_.workspace())};
    }
    if (const auto page = find_page(request.path); page && request.method == "GET") {
      return HttpResponse{.type = std::string(page->type) + "; charset=utf-8",
                          .body = std::string(page->text)};
    }
    return fail(usage_error("not-found", "there is no " + in_quotes(route), "see docs/console.md"));
  }

  // Reads the same files again after each reload.
  std::shared_ptr<ssl_ctx_st> tls_context() {
    const std::scoped_lock lock(renewing_);
    const uint64_t reloads = service_.metrics().reloads;
    if (std::exchange(reloads_, reloads) != reloads) {
      if (const auto renewed = Tls::load(endpoint_.tls_cert, endpoint_.tls_key)) {
        tls_ = *renewed;
      } else {
        service_.warn(renewed.error());
      }
    }
    return tls_ ? tls_->context() : nullptr;
  }

 private:
  // An empty token removes the cookie.
  [[nodiscard]] HttpResponse with_cookie(const HttpRequest& request, std::string_view token) const {
    const std::string cookie =
        fmt::format("{}{}; Path=/; HttpOnly; SameSite=Strict{}{}", cookie_start(request), token,
                    endpoint_.offers_tls() ? "; Secure" : "", token.empty() ? "; Max-Age=0" : "");
    return {.body = "{}", .headers = {{"Set-Cookie", cookie}}};
  }

  Result<HttpResponse> log_in(const HttpRequest& request) {
    if (request.body.size() > kLargestLogin) return bad_request("the log-in is too long");
    const auto [user, password] = TRY(read_body(request, [](const Json& json) {
      return std::pair(json.at("user").get<std::string>(), json.at("password").get<std::string>());
    }));
    Verifier verifier = service_.verifier(user);
    TRY(service_.admit(caller_of(request, user), verifier.matches(password)));
    return with_cookie(request, visits_.begin(user, std::move(verifier)));
  }

  HttpResponse log_out(const HttpRequest& request) {
    visits_.end(token_of(request));
    return with_cookie(request, "");
  }

  // Identifies a browser by its cookie, and a program by Basic authentication.
  Result<Caller> identify(const HttpRequest& request) {
    if (auto user = visits_.user_of(token_of(request))) return caller_of(request, *std::move(user));
    constexpr std::string_view kBasic = "basic ";
    const std::string given = request.header("authorization");
    const std::string pair = ascii_lower(given).starts_with(kBasic)
                                 ? from_base64(given.substr(kBasic.size())).value_or("")
                                 : "";
    const size_t colon = pair.find(':');
    if (colon == std::string::npos) {
      return fail(usage_error("login-required", "you are not logged in", "log in"));
    }
    Caller caller = caller_of(request, pair.substr(0, colon));
    TRY(service_.log_in(caller, pair.substr(colon + 1)));
    return caller;
  }

  Result<HttpResponse> catalog(const HttpRequest& request) {
    const Caller caller = TRY(identify(request));
    // The workspace is taken first and the user checked against it, since a reload may come at any
    // point.
    const auto workspace = service_.workspace();
    TRY(workspace->config.access.user(caller.user));
    const auto listed =
        TRY(service_.session().catalog({.user = caller.user,
                                        .time_limit = service_.limits().query_timeout,
                                        .stop = request.stop}));
    return HttpResponse{.body = TRY(catalog_json(workspace->config, caller.user, listed))};
  }

  Status check_reads_only(const Caller& caller, const Request& request) {
    if (!TRY(service_.describe(caller, request)).fields.empty()) return {};
    const Error error =
        usage_error("read-only", "the console only reads", "write through the PostgreSQL endpoint");
    service_.log_refusal(caller, request.sql, error);
    return fail(error);
  }

  Result<HttpResponse> answer(const HttpRequest& request, bool as_csv) {
    const Caller caller = TRY(identify(request));
    Question question = TRY(TRY(read_body(request, read_question)));
    question.request.options.stop = request.stop;
    TRY(check_reads_only(caller, question.request));
    const std::shared_ptr<duck::Rows> rows = TRY(service_.run(caller, question.request)).rows;
    if (!as_csv) return HttpResponse{.body = TRY(rows_json(*rows, question.limit))};
    const std::string first_lines = TRY(csv_lines(*rows));
    HttpResponse response{
        .type = "text/csv; charset=utf-8",
        .body = csv_header(*rows) + first_lines,
        .headers = {{"Content-Disposition", R"(attachment; filename="varve.csv")"}}};
    if (first_lines.empty()) return response;
    response.more = [rows, mark = question.failure_mark, has_failed = false]() mutable {
      Result<std::string> lines = has_failed ? "" : csv_lines(*rows);
      if (lines || mark.empty()) return lines;
      has_failed = true;
      lines.error().message.resize(std::min(lines.error().message.size(), kLongestLateMessage));
      return Result<std::string>(mark + error_json(lines.error()));
    };
    return response;
  }

  Result<HttpResponse> compare(const HttpRequest& request) {
    const Caller caller = TRY(identify(request));
    auto [diff, skipped] = TRY(TRY(read_body(request, read_comparison)));
    diff.run = [&](const std::string& sql, const query::Options& options) {
      return service_.run(caller, {sql, options});
    };
    const query::Options options{
        .user = caller.user, .time_limit = service_.limits().query_timeout, .stop = request.stop};
    return HttpResponse{
        .body = TRY(
            diff_json(service_.session(), diff, skipped, options).transform_error([&](Error error) {
              return service_.workspace()->config.variables.conceal(std::move(error));
            }))};
  }

  Service& service_;
  Endpoint endpoint_;
  Visits visits_;

  std::mutex measuring_;
  std::mutex renewing_;
  std::optional<Tls> tls_;
  uint64_t reloads_ = 0;
};

}  // namespace

Result<std::unique_ptr<Listener>> listen(Service& service, Endpoint endpoint) {
  std::optional<Tls> tls;
  if (endpoint.offers_tls()) tls = TRY(Tls::load(endpoint.tls_cert, endpoint.tls_key));
  const auto console = std::make_shared<Console>(service, endpoint, tls);

  HttpSettings settings{.headers = {{"Cache-Control", "no-store"},
                                    {"Content-Security-Policy", kContentPolicy},
                                    {"Cross-Origin-Resource-Policy", "same-origin"},
                                    {"Referrer-Policy", "no-referrer"},
                                    {"X-Content-Type-Options", "nosniff"}},
                        .max_body = std::min(service.limits().max_message, kLargestBody)};
  settings.respond = [console](const HttpRequest& request) {
    auto response = console->respond(request);
    return response ? *std::move(response) : error_response(response.error());
  };
  if (tls) settings.tls = [console] { return console->tls_context(); };
  return listen_http(std::move(endpoint), std::move(settings));
}

}  // namespace varve::server::console
