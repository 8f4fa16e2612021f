// Pulling from a web server: one file, or the files that a page links to.
#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>
#include <map>
#include <set>

#include "base/text.h"
#include "base/uri.h"
#include "formats/bytes/made_stream.h"
#include "pull/transfer.h"

namespace varve::pull {
namespace {

struct Address {
  std::string whole;
  std::string origin;  // It is the scheme, host and port.
  std::string path;    // It is decoded.

  // Follows a link from the page at `base`. It returns nothing unless that gives an HTTP URL.
  static std::optional<Address> of(const std::string& base, const std::string& link = "") {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    for (const std::string& text : {base, link}) {
      if (!text.empty() &&
          curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK)
        return {};
    }
    const auto part = [&](CURLUPart which, unsigned flags) {
      char* text = nullptr;
      curl_url_get(url.get(), which, &text, flags);
      const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
      return std::string(text != nullptr ? text : "");
    };
    const std::string scheme = part(CURLUPART_SCHEME, 0);
    if (scheme != "http" && scheme != "https") return {};
    return Address{uri_encode(part(CURLUPART_URL, 0), "%:/?#[]@!$&'()*+,;="),
                   fmt::format("{}://{}:{}", scheme, ascii_lower(part(CURLUPART_HOST, 0)),
                               part(CURLUPART_PORT, CURLU_DEFAULT_PORT)),
                   uri_decode(part(CURLUPART_PATH, 0))};
  }
};

std::vector<std::string> links_in(std::string_view page) {
  static const RE2 kLink(R"re((?i)<a\s(?:[^>]*?\s)?href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))re",
                         RE2::Latin1);
  std::vector<std::string> links;
  for (std::string a, b, c; RE2::FindAndConsume(&page, kLink, &a, &b, &c);) {
    std::string& link = links.emplace_back(trim(a.append(b).append(c)));
    RE2::GlobalReplace(&link, "&#(39|x27);", "'");
    RE2::GlobalReplace(&link, "&amp;", "&");
  }
  return links;
}

Error refusal(int64_t status) {
  const std::string message = fmt::format("the server answered {}", status);
  if (status == 401 || status == 403)
    return storage_error("source-denied", message, "check the user, `password` and `headers`");
  Error error =
      storage_error("source-down", message, "check `url` and the server, then pull again");
  // A dead link says nothing of the links beside it.
  if (status == 404 || status == 410) error.kind = ErrorKind::NotFound;
  return error;
}

class Web final : public Source {
 public:
  Web(const config::Pull& pull, const config::Config& config, Address start)
      : pull_(pull),
        root_(Root::of(pull, pull.url)),
        start_(std::move(start)),
        connection_(pull.timeout) {
    connection_.set(CURLOPT_PROTOCOLS_STR, "http,https");
    std::string authorities = settings_path(pull.ca_file, config);
    if (const char* usual = std::getenv("SSL_CERT_FILE"); usual != nullptr && authorities.empty())
      authorities = usual;
    if (!authorities.empty()) connection_.set(CURLOPT_CAINFO, authorities.c_str());
  }

  Result<std::vector<store::ObjectInfo>> list() override {
    if (pull_.names.empty()) {
      links_.emplace(uri_decode(root_.file), start_);
    } else {
      TRY(add_page("", start_));
    }
    std::vector<store::ObjectInfo> files;
    for (const auto& [key, link] : links_) {
      if (!key.ends_with('/')) files.push_back({.key = key});
    }
    return files;
  }

  // Some servers, and every signed URL, answer only GET. The file then has no stamp.
  Status look(store::ObjectInfo& file) override {
    TRY(request(file.key, links_.at(file.key), {}));
    looked_at_ = system_now();
    if (status_ == 200) file = stated(file.key);
    return {};
  }

  Result<Fetched> fetch(const store::ObjectInfo& file, const std::string& known) override {
    TRY(let_settle(file, looked_at_));
    auto copy = TRY(formats::TemporaryObject::create());
    const auto keep = [&](std::string_view bytes) { return copy->append(bytes); };
    TRY(request(file.key, links_.at(file.key), keep, file.stamp.empty() ? unless(known) : ""));
    if (status_ == 304 && !known.empty()) return Fetched{nullptr, known};
    if (status_ != 200) return fail(refusal(status_).at(url(file.key)));

    const store::ObjectInfo got = stated(file.key);
    // A page that is made for each request has a new time each time, so only sizes can tell. The
    // end of an answer that states no length of its own looks the same as a break.
    if (file.modified != 0 && file.size != 0 && copy->info().size != file.size) {
      if (got.size != 0) return fail(store::file_changed(url(file.key)));
      return fail(storage_error("broken-transfer", "the transfer broke before the file's end",
                                "pull again; nothing of this file was landed")
                      .at(url(file.key)));
    }
    // Within the second of its time, a file could change again and keep its stamp.
    const bool is_fresh = got.modified > system_now() - kSecond;
    return Fetched{std::move(copy), !file.stamp.empty() ? file.stamp : is_fresh ? "" : got.stamp};
  }

  [[nodiscard]] std::string url(const std::string& key) const override {
    return pull_.names.empty() ? pull_.url : root_.folder + "/" + key;
  }

  [[nodiscard]] std::vector<Error> warnings() const override {
    std::vector<Error> warnings;
    for (const std::string& key : shared_names_) {
      warnings.push_back(
          data_error("same-name",
                     "several links have this name, and only the first is pulled, which leads to " +
                         in_quotes(links_.at(key).path),
                     "if the others have other rows, give each folder or file a table of its own")
              .at(url(key)));
    }
    return warnings;
  }

 private:
  static constexpr int kMostRedirects = 10;

  // Returns false if the name is taken.
  bool add_link(const std::string& key, const Address& link) {
    const auto [known, is_new] = links_.emplace(key, link);
    const auto target = [](const Address& one) { return split(one.whole, '#').front(); };
    if (target(known->second) != target(link) && pull_.match(key)) shared_names_.insert(key);
    return is_new;
  }

  [[nodiscard]] std::string header(const char* name) const {
    curl_header* found = nullptr;
    const auto code = curl_easy_header(connection_.handle(), name, 0, CURLH_HEADER, -1, &found);
    return code == CURLHE_OK ? found->value : "";
  }

  // A stamp is three lines: the ETag, the time and the size.
  [[nodiscard]] store::ObjectInfo stated(const std::string& key) const {
    store::ObjectInfo file = connection_.stated();
    const std::string tags = header("ETag") + "\n" + header("Last-Modified") + "\n";
    file.key = key;
    file.stamp = tags == "\n\n" ? "" : tags + std::to_string(file.size);
    return file;
  }

  // Returns the header that asks for a file unless it still has this stamp.
  static std::string unless(const std::string& stamp) {
    const auto lines = split(stamp, '\n');
    if (lines.size() != 3) return "";
    return lines[0].empty() ? fmt::format("If-Modified-Since: {}", lines[1])
                            : fmt::format("If-None-Match: {}", lines[0]);
  }

  // Makes one request. The password and the headers go only to the server that `url` names.
  Status ask(const Address& address, const Connection::Sink& sink, const std::string& condition) {
    const bool is_own = address.origin == start_.origin;
    const bool logs_in = is_own && !(pull_.user.empty() && pull_.password.empty());
    std::vector<std::string> lines = is_own ? pull_.headers : std::vector<std::string>();
    if (!condition.empty()) lines.push_back(condition);
    curl_slist* headers = nullptr;
    for (const std::string& line : lines) headers = curl_slist_append(headers, line.c_str());
    headers_.reset(headers);
    connection_.set(CURLOPT_HTTPHEADER, headers);
    connection_.set(CURLOPT_USERNAME, logs_in ? pull_.user.c_str() : nullptr);
    connection_.set(CURLOPT_PASSWORD, logs_in ? pull_.password.c_str() : nullptr);

    const auto read_status = [&] {
      curl_easy_getinfo(connection_.handle(), CURLINFO_RESPONSE_CODE, &status_);
      return status_;
    };
    const auto body = [&](std::string_view bytes) {
      return read_status() == 200 ? sink(bytes) : Status();
    };
    TRY(connection_.request(address.whole, sink ? Connection::Sink(body) : nullptr));
    read_status();
    return {};
  }

  // Follows redirects, and returns the address that answered. libcurl could follow them, but it
  // would take a header such as X-Api-Key along to any server.
  Result<Address> request(const std::string& key, Address address, const Connection::Sink& sink,
                          const std::string& condition = "") {
    const auto failed = [&](Error error) { return fail(std::move(error).at(url(key))); };
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      if (start_.origin.starts_with("https:") && !address.origin.starts_with("https:")) {
        return failed(storage_error("untrusted-source", "the server leads from HTTPS to HTTP",
                                    "if that is meant, give the http:// address as `url`"));
      }
      if (Status asked = ask(address, sink, condition); !asked) return failed(asked.error());
      const std::string location = status_ / 100 == 3 ? header("Location") : "";
      const auto next = location.empty() ? std::nullopt : Address::of(address.whole, location);
      if (!next) return address;
      address = *next;
    }
    return failed(storage_error("source-down", "the server redirects without end", "check `url`"));
  }

  // A link into the page's folder goes by its path there. Any other goes by its last name, and
  // counts only if that matches, as a page also links to much that is no export.
  Status add_page(const std::string& folder, const Address& asked) {
    std::string text;
    const Address page = TRY(request(folder, asked, listing_into(text)));
    if (status_ != 200) return fail(refusal(status_).at(url(folder)));
    const std::string here = page.path.substr(0, page.path.rfind('/') + 1);
    for (const std::string& written : links_in(text)) {
      const auto link = Address::of(page.whole, written);
      if (!link || link->path == page.path || link->path == here) continue;
      const bool is_inside = link->origin == page.origin && link->path.starts_with(here);
      std::string key = is_inside ? folder + link->path.substr(here.size()) : "";
      if (!key.ends_with('/') && !pull_.match(key)) {
        const std::string last = folder + link->path.substr(link->path.rfind('/') + 1);
        if (pull_.match(last)) key = last;
      }
      if (key.empty() || !add_link(key, *link)) continue;
      if (key.ends_with('/') && pull_.leads_into(key)) TRY(add_page(key, *link));
    }
    return {};
  }

  const config::Pull& pull_;
  Root root_;
  Address start_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  Connection connection_;
  std::map<std::string, Address> links_;  // A folder's key ends in `/`.
  std::set<std::string> shared_names_;
  int64_t status_ = 0;  // It is that of the last answer.
  Instant looked_at_ = 0;
};

}  // namespace

OpenedSource open_web(const config::Pull& pull, const config::Config& config) {
  if (auto start = Address::of(pull.url + pull.url_query))
    return std::make_unique<Web>(pull, config, *std::move(start));
  return fail(
      usage_error("bad-config", "the URL is not well formed", "write it as https://host/path"));
}

}  // namespace varve::pull
