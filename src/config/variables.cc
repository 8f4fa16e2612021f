#include "config/variables.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"

namespace varve::config {
namespace {

// These are the settings that take variables. A `*` stands for each member of a table or a list.
constexpr std::string_view kSettings[] = {"lake",
                                          "history",
                                          "region",
                                          "replicas.*.url",
                                          "replicas.*.region",
                                          "replicas.*.endpoint",
                                          "publish.*.url",
                                          "publish.*.region",
                                          "publish.*.endpoint",
                                          "alerts.*.webhook",
                                          "openlineage.url",
                                          "openlineage.file",
                                          "openlineage.namespace",
                                          "serve.tls_cert",
                                          "serve.tls_key",
                                          "tables.*.pull.url",
                                          "tables.*.pull.password",
                                          "tables.*.pull.key_file",
                                          "tables.*.pull.known_hosts",
                                          "tables.*.pull.ca_file",
                                          "tables.*.pull.headers.*",
                                          "tables.*.pull.region",
                                          "tables.*.pull.endpoint",
                                          "users.*.password"};

constexpr std::string_view kCutMark = "…";  // It ends a text that in_quotes has cut.

bool is_of_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

Error bad_variable(const Node& setting, std::string message, std::string hint) {
  return usage_error("bad-config", std::move(message), std::move(hint))
      .at(setting.file, setting.line);
}

// Returns how many bytes from `at` on show the secret, or 0 if none do.
size_t shown_at(std::string_view text, size_t at, std::string_view secret) {
  constexpr size_t kTelling = 8;  // This many bytes do not match by chance.
  const std::string_view rest = text.substr(at);
  const size_t same = std::ranges::mismatch(rest, secret).in1 - rest.begin();
  if (same < secret.size())
    return same >= kTelling && rest.substr(same).starts_with(kCutMark) ? same : 0;
  if (same >= kTelling) return same;

  // A short value such as "lake" or "1" is left alone inside a word, and as a word of a sentence.
  const char before = at > 0 ? text[at - 1] : ' ', after = same < rest.size() ? rest[same] : ' ';
  const bool is_prose =
      before == ' ' && std::string_view(" ,;:").contains(after) &&
      std::ranges::all_of(secret, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); });
  const auto joins = [](char a, char b) { return a != '_' && is_of_word(a) && is_of_word(b); };
  return is_prose || joins(before, secret.front()) || joins(after, secret.back()) ? 0 : same;
}

}  // namespace

Status Variables::expand(Node& top) {
  for (const std::string_view path : kSettings) TRY(expand_at(top, path));
  return {};
}

Status Variables::expand_at(Node& table, std::string_view path) {
  if (const size_t dot = path.find('.'); dot != path.npos) {
    for (Node& member : table.children) {
      if (path[0] == '*' || member.key == path.substr(0, dot))
        TRY(expand_at(member, path.substr(dot + 1)));
    }
    return {};
  }
  if (path == "*") {
    for (Node& member : table.children) member.text = TRY(expanded(member));
    return {};
  }
  Node* setting = table.child(path);
  if (setting == nullptr || !setting->text.contains("${")) return {};
  setting->text = TRY(expanded(*setting));
  if (setting->text.empty())
    table.children.erase(table.children.begin() + (setting - table.children.data()));
  return {};
}

Result<std::string> Variables::expanded(const Node& setting) {
  std::string result;
  std::string_view rest = setting.text;
  for (size_t start = 0; (start = rest.find("${")) != rest.npos;) {
    result += rest.substr(0, start);
    rest.remove_prefix(start + 2);
    if (start > 0 && result.ends_with('$')) {  // `$${` stands for `${` itself.
      result += '{';
      continue;
    }
    const std::string_view inside = rest.substr(0, rest.find('}'));
    const std::string name(inside.substr(0, inside.find(":-")));
    if (inside.size() == rest.size() || inside.contains("${") || name.empty() ||
        !std::ranges::all_of(name, is_of_word)) {
      return fail(bad_variable(setting,
                               in_quotes(setting.key) + " has a variable that is not well formed",
                               "write ${NAME} or ${NAME:-default}; $${ stands for ${ itself"));
    }
    rest.remove_prefix(inside.size() + 1);

    // An empty value counts as none, or "${ROOT}/history" would be a place in the root folder.
    if (const char* value = std::getenv(name.c_str()); value != nullptr && *value != '\0') {
      remember(name, value);
      result += value;
    } else if (name.size() < inside.size()) {
      result += inside.substr(name.size() + 2);
    } else {
      return fail(bad_variable(
          setting,
          in_quotes(setting.key) + " needs the environment variable " + name + ", which is not set",
          "set it, or give a default as in ${" + name + ":-value}"));
    }
  }
  return result.append(rest);
}

// Messages show a place as it was given, as a normal path, or in parts.
void Variables::remember(const std::string& name, std::string_view value) {
  if (!std::ranges::contains(names_, name)) names_.push_back(name);
  const auto add = [&](std::string_view text) {
    while (text.ends_with('/')) text.remove_suffix(1);
    if (text.find_first_not_of("./") == text.npos) return;
    for (std::string form : {std::string(text), printable(text)})
      secrets_.push_back({std::move(form), name});
  };
  add(value);
  if (const size_t scheme = value.find("://"); scheme != value.npos) {
    value.remove_prefix(scheme + 3);
    const std::string_view authority = value.substr(0, value.find('/'));
    add(value);
    add(authority);
    add(authority.substr(authority.rfind('@') + 1));
    add(value.substr(std::min(authority.size() + 1, value.size())));
  } else {
    std::string path = std::filesystem::path(value).lexically_normal();
    while (path.starts_with("../")) path.erase(0, 3);
    add(path);
  }
  std::ranges::stable_sort(secrets_, std::greater(),
                           [](const Secret& secret) { return secret.text.size(); });
}

std::string Variables::conceal(std::string_view text) const {
  if (secrets_.empty()) return std::string(text);
  std::string concealed;
  for (size_t at = 0, size = 0; at < text.size(); at += std::max<size_t>(size, 1)) {
    const auto secret = std::ranges::find_if(
        secrets_, [&](const Secret& one) { return (size = shown_at(text, at, one.text)) > 0; });
    concealed += size > 0 ? "${" + secret->name + "}" : std::string(1, text[at]);
  }
  return concealed;
}

Error Variables::conceal(Error error) const {
  for (std::string* text : {&error.message, &error.hint, &error.file}) *text = conceal(*text);
  return error;
}

}  // namespace varve::config
