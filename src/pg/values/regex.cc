#include "pg/values/regex.h"

#include <re2/re2.h>

#include <map>

#include "pg/values/faults.h"
#include "pg/values/texts.h"

namespace varve::pg::regex {
namespace {

struct Respelling {
  std::string_view theirs;
  std::string_view outside;  // These two are RE2's, outside brackets and inside them.
  std::string_view inside;
};

constexpr Respelling kRespellings[] = {{"\\w", "[\\pL\\pN_]", "\\pL\\pN_"},
                                       {"\\W", "[^\\pL\\pN_]", "\\W"},
                                       {"\\m", "\\b", "\\m"},
                                       {"\\M", "\\b", "\\M"},
                                       {"\\y", "\\b", "\\y"},
                                       {"\\Y", "\\B", "\\Y"},
                                       {"\\b", "\\x08", "\\x08"},
                                       {"\\B", "\\\\", "\\\\"},
                                       {"\\Z", "\\z", "\\Z"},
                                       {"[:alpha:]", "", "\\pL"},
                                       {"[:alnum:]", "", "\\pL0-9"},
                                       {"[:upper:]", "", "\\p{Lu}"},
                                       {"[:lower:]", "", "\\p{Ll}"}};

struct Compiled {
  std::unique_ptr<RE2> expression;
  bool has_boundary = false;  // RE2 knows where a word ends only among ASCII letters.
};

Result<Compiled> compile(std::string_view pattern, std::string_view flags) {
  if (flags.find_first_not_of("gicsnm") != std::string_view::npos)
    return unsupported(fmt::format("one of the flags {}", in_quotes(flags)));
  const bool by_lines = flags.contains('n') || flags.contains('m');
  Compiled compiled;
  std::string own = by_lines ? "(?m)" : "";
  bool is_lazy = false;
  size_t opened = 0;  // Inside brackets, it is the size of `own` after the first.
  for (std::string_view rest = pattern; !rest.empty();) {
    const auto* known = std::ranges::find_if(kRespellings, [&](const Respelling& one) {
      return rest.starts_with(one.theirs) && (opened != 0 || !one.outside.empty());
    });
    size_t size = rest[0] == '\\' ? std::min<size_t>(2, rest.size()) : 1;
    if (opened != 0 && rest.starts_with("[:")) size = std::min(rest.find(']'), rest.size() - 1) + 1;
    if (opened == 0 && rest.starts_with("[^")) size = 2;
    const std::string_view piece = known == std::end(kRespellings) ? rest.substr(0, size)
                                   : opened != 0                   ? known->inside
                                                                   : known->outside;
    compiled.has_boundary |= piece == "\\b" || piece == "\\B";
    is_lazy |= opened == 0 && std::string_view("*+?}").contains(rest[0]) &&
               rest.substr(1).starts_with('?');
    if (rest[0] == ']' && opened != own.size()) opened = 0;
    own += piece;
    if (opened == 0 && rest[0] == '[') opened = own.size();
    if (by_lines && piece == "[^") own += "\\n";
    rest.remove_prefix(size);
  }
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(!by_lines);
  options.set_case_sensitive(flags.find_last_of('i') + 1 <= flags.find_last_of('c') + 1);
  options.set_longest_match(!is_lazy);
  compiled.expression = std::make_unique<RE2>(own, options);
  if (compiled.expression->ok()) return compiled;
  return fault(sqlstate::kBadRegex,
               fmt::format("the regular expression {} is not valid, or not supported: {}",
                           in_quotes(pattern), compiled.expression->error()));
}

// The result is valid until the next call on this thread.
Result<const RE2*> expression_for(std::string_view text, std::string_view pattern,
                                  std::string_view flags) {
  constexpr size_t kMostKept = 32;
  thread_local std::map<std::string, Compiled> kept;
  const std::string key = fmt::format("{} {}", flags, pattern);
  if (kept.size() == kMostKept) kept.clear();
  auto found = kept.find(key);
  if (found == kept.end()) found = kept.emplace(key, TRY(compile(pattern, flags))).first;
  if (found->second.has_boundary &&
      std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; }))
    return unsupported("a word boundary in text that is not ASCII");
  return found->second.expression.get();
}

using Match = std::span<const std::string_view>;  // It is the whole, and then each group.

Status for_each_match(std::string_view text, std::string_view pattern, std::string_view flags,
                      bool all, const std::function<void(Match)>& take) {
  const RE2& expression = *TRY(expression_for(text, pattern, flags));
  std::vector<std::string_view> found(1 + expression.NumberOfCapturingGroups());
  for (size_t at = 0;
       at <= text.size() && expression.Match(text, at, text.size(), RE2::UNANCHORED, found.data(),
                                             static_cast<int>(found.size()));) {
    take(found);
    if (!all) break;
    at = found[0].end() - text.begin();
    if (found[0].empty()) at += std::max<size_t>(1, first_character(text.substr(at)).size());
  }
  return {};
}

}  // namespace

Result<bool> matches(std::string_view text, std::string_view pattern, std::string_view flags) {
  return RE2::PartialMatch(text, *TRY(expression_for(text, pattern, flags)));
}

Result<int64_t> count(std::string_view text, std::string_view pattern, std::string_view flags) {
  int64_t found = 0;
  TRY(for_each_match(text, pattern, flags, true, [&](Match) { ++found; }));
  return found;
}

// A match of nothing does not split at either end, or straight after another match.
Result<Texts> split_at(std::string_view text, std::string_view pattern, std::string_view flags) {
  Texts pieces;
  const char* start = text.begin();
  TRY(for_each_match(text, pattern, flags, true, [&](Match match) {
    if (match[0].empty() && (match[0].begin() == start || match[0].end() == text.end())) return;
    pieces.emplace_back(std::in_place, std::exchange(start, match[0].end()), match[0].begin());
  }));
  pieces.emplace_back(std::in_place, start, text.end());
  return pieces;
}

Result<std::string> replace(std::string_view text, std::string_view pattern,
                            std::string_view replacement, std::string_view flags) {
  std::string result;
  const char* start = text.begin();
  TRY(for_each_match(text, pattern, flags, flags.contains('g'), [&](Match match) {
    result.append(std::exchange(start, match[0].end()), match[0].begin());
    for (size_t i = 0; i < replacement.size(); ++i) {
      const char next =
          replacement[i] == '\\' && i + 1 < replacement.size() ? replacement[i + 1] : ' ';
      if (next == '&' || (next >= '1' && next <= '9')) {
        const size_t group = next == '&' ? 0 : next - '0';
        result += group < match.size() ? match[group] : "";
        ++i;
      } else {
        result += replacement[next == '\\' ? i++ : i];
      }
    }
  }));
  return result.append(start, text.end());
}

Result<Texts> groups(std::string_view text, std::string_view pattern, std::string_view flags) {
  Texts arrays;
  TRY(for_each_match(text, pattern, flags, flags.contains('g'), [&](Match match) {
    Texts items;
    for (const std::string_view group : match.subspan(match.size() > 1 ? 1 : 0))
      items.push_back(group.data() != nullptr ? std::optional(std::string(group)) : std::nullopt);
    arrays.emplace_back(array_text(items));
  }));
  return arrays;
}

Result<std::string> from_similar(std::string_view pattern, std::string_view escape) {
  std::string own = "^(?:";
  bool in_brackets = false;
  while (!pattern.empty()) {
    const bool is_escaped = !escape.empty() && pattern.starts_with(escape) && pattern != escape;
    if (is_escaped) pattern.remove_prefix(escape.size());
    const char c = pattern[0];
    pattern.remove_prefix(1);
    if (is_escaped && c == '"') return unsupported("a part that SIMILAR TO marks with quotes");
    if (is_escaped || c == '\\' || (!in_brackets && std::string_view(".^$").contains(c))) {
      own.append((c & 0x80) != 0 ? "" : "\\") += c;
    } else if (in_brackets || c == '[') {
      in_brackets = c != ']' || own.ends_with(':');
      own += c;
    } else {
      own += c == '%' ? ".*" : c == '_' ? "." : c == '(' ? "(?:" : std::string(1, c);
    }
  }
  return own + ")$";
}

}  // namespace varve::pg::regex
