#include "config/pull.h"

#include <algorithm>

#include "base/text.h"
#include "base/uri.h"
#include "config/section.h"

namespace varve::config {
namespace {

struct Scheme {
  std::string_view name;
  std::string_view settings;  // It takes these besides `url`, each between spaces.
};
constexpr Scheme kSchemes[] = {{"", " name "},
                               {"s3", " name region endpoint "},
                               {"sftp", " name password key_file known_hosts timeout "},
                               {"http", " name password headers ca_file timeout "},
                               {"https", " name password headers ca_file timeout "},
                               {"postgresql", " query password ca_file timeout "}};

// Takes the secrets out of the URL. No message here shows it, since they may be anywhere in one
// that is not well formed.
void read_url(Section& section, Pull& pull) {
  const std::string text = section.required_text("url", "exports");
  const size_t mark = text.find("://");
  pull.url = text;
  if (mark == text.npos) return;
  pull.scheme = ascii_lower(text.substr(0, mark));
  if (pull.scheme == "postgres") pull.scheme = "postgresql";

  std::string_view rest = std::string_view(text).substr(mark + 3);
  std::string_view host = rest.substr(0, rest.find_first_of("/?#"));
  if (const size_t at = host.rfind('@'); at != host.npos) {
    const size_t colon = std::min(host.find(':'), at);
    pull.user = uri_decode(host.substr(0, colon));
    if (colon < at) pull.password = uri_decode(host.substr(colon + 1, at - colon - 1));
    rest.remove_prefix(at + 1);
    host.remove_prefix(at + 1);
  }
  const bool has_port = host.contains(':') && !host.ends_with(']');
  const bool is_port = !has_port || parse_integer(host.substr(host.rfind(':') + 1));
  if (!is_port || (pull.scheme == "s3" && !pull.user.empty())) {
    section.reject("url", "the URL's host, port or password is not well formed",
                   "percent-encode the password, or give it as `password`; S3 takes none");
  }
  // In an S3 key and on an SFTP server, `?` and `#` are characters like any other.
  const bool has_query = pull.scheme != "s3" && pull.scheme != "sftp";
  const size_t end = has_query ? std::min(rest.find_first_of("?#"), rest.size()) : rest.size();
  pull.url = pull.scheme + "://" + std::string(rest.substr(0, end));
  if (rest.substr(end).starts_with('?')) pull.url_query = rest.substr(end);
}

void read_names(Section& section, Pull& pull) {
  const Node* name = section.find("name");
  if (name == nullptr) return;
  const auto texts =
      name->kind == Node::List ? section.texts("name") : std::vector{section.text("name")};
  if (texts.empty()) section.reject("name", "'name' lists no pattern", "give one, or remove it");
  for (const std::string& text : texts) {
    const auto pattern = NamePattern::parse(text);
    if (pattern) pull.names.push_back(*pattern);
    if (!pattern) section.reject("name", pattern.error().message, pattern.error().hint);
  }
}

Status read_headers(Section section, Pull& pull) {
  for (const std::string& name : section.keys()) {
    pull.headers.push_back(name + ": " + section.text(name));
    if (pull.headers.back().find_first_of("\r\n") == std::string::npos) continue;
    section.reject(name, "the header " + in_quotes(name) + " has a line break", "take it out");
  }
  return section.finish();
}

void check_scheme(Section& section, const Pull& pull) {
  const auto* scheme = std::ranges::find(kSchemes, pull.scheme, &Scheme::name);
  if (scheme == std::end(kSchemes)) {
    section.reject("url", "Varve cannot pull from this kind of URL",
                   "give a folder, s3://, sftp://, http://, https:// or postgresql://");
    return;
  }
  for (const std::string& key : section.keys()) {
    if (key == "url" || scheme->settings.contains(" " + key + " ")) continue;
    section.reject(key,
                   in_quotes(key) + " has no meaning for " +
                       (pull.scheme.empty() ? "a folder" : pull.scheme + "://"),
                   "remove it; this source takes: " + std::string(trim(scheme->settings)));
  }
  if (pull.scheme == "postgresql" && trim(pull.query).empty())
    section.reject("query", "a database needs a query", R"(add query = "SELECT * FROM bonds")");
}

}  // namespace

std::optional<NamedTime> Pull::match(std::string_view path) const {
  if (names.empty()) return NamedTime();
  for (const NamePattern& name : names) {
    if (const auto time = name.match(path)) return time;
  }
  return {};
}

bool Pull::leads_into(std::string_view folder) const {
  return std::ranges::any_of(names,
                             [&](const NamePattern& name) { return name.leads_into(folder); });
}

Result<std::shared_ptr<const Pull>> read_pull(Section& table) {
  if (!table.has("pull")) return nullptr;
  Section section = table.section("pull");
  Pull pull{.query = section.text("query"),
            .key_file = section.text("key_file"),
            .known_hosts = section.text("known_hosts"),
            .ca_file = section.text("ca_file"),
            .region = section.text("region"),
            .endpoint = section.text("endpoint")};
  read_url(section, pull);
  pull.password = section.text("password", pull.password);
  pull.timeout = section.duration("timeout").value_or(pull.timeout);
  read_names(section, pull);
  TRY(read_headers(section.section("headers"), pull));
  check_scheme(section, pull);
  TRY(section.finish());
  return std::make_shared<const Pull>(std::move(pull));
}

}  // namespace varve::config
