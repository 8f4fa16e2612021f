#include "onboard/contents.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/limits.h"
#include "formats/text/source.h"
#include "formats/xml/parser.h"

namespace varve::onboard {
namespace {

using Texts = std::vector<std::string>;
using Tree = nlohmann::json;  // Json keeps its members' order, and takes a search to add each.

constexpr size_t kHeadBytes = size_t{64} << 10;

template <class Score>
Texts best_first(const std::map<std::string, Score>& scores) {
  Texts texts(std::from_range, std::views::keys(scores));
  std::ranges::stable_sort(texts, std::greater(),
                           [&](const std::string& text) { return scores.at(text); });
  return texts;
}

// An object of rows has two or more, and nothing else, and they have much the same members.
bool has_rows_by_name(const Tree& object) {
  if (object.size() < 2 || !std::ranges::all_of(object, &Tree::is_object)) return false;
  const Tree& first = object.front();
  const auto is_alike = [&](const Tree& row) {
    size_t shared = 0;
    for (const auto& [name, value] : row.items()) shared += first.count(name);
    return 2 * shared > std::min(row.size(), first.size());
  };
  return 2 * std::ranges::count_if(object, is_alike) > std::ssize(object) + 1;
}

void find_rows(const Tree& value, const std::string& path, size_t depth,
               std::map<std::string, size_t>& cells) {
  constexpr size_t kDeepest = 6;
  const bool is_array = value.is_array() && !value.empty() && value.front().is_object();
  if (is_array || (value.is_object() && has_rows_by_name(value))) {
    size_t& count = cells[is_array ? path : path.empty() ? "*" : path + ".*"];
    for (const Tree& row : value) count += row.size();
  } else if (value.is_object() && depth < kDeepest) {
    for (const auto& [name, member] : value.items())
      find_rows(member, path.empty() ? name : fmt::format("{}.{}", path, name), depth + 1, cells);
  }
}

// Counts what lies under each path, and notes the paths that one parent has several times.
class XmlCensus final : public formats::XmlHandler {
 public:
  Status open(const formats::XmlTag& tag) override {
    const std::string path = (open_.empty() ? "" : open_.back().path) + "/" + std::string(tag.name);
    if (!open_.empty() && !open_.back().children.insert(path).second) repeated_.insert(path);
    open_.push_back({path, {}, tag.attributes.size()});
    ++elements;
    return {};
  }

  Status close(std::string_view /*name*/) override {
    const size_t size = open_.back().size;
    sizes_[open_.back().path] += size;
    open_.pop_back();
    if (!open_.empty()) open_.back().size += size + 1;
    return {};
  }

  // A row is the outermost element that is repeated, so that nothing of it is lost. It goes by its
  // name alone if no element outside it has that name.
  [[nodiscard]] Texts rows() const {
    std::map<std::string, size_t> sizes;
    for (const std::string& path : repeated_) {
      const auto is_around = [&](const std::string& other) {
        return path.starts_with(other + "/");
      };
      if (!sizes_.contains(path) || std::ranges::any_of(repeated_, is_around)) continue;
      const std::string name = path.substr(path.rfind('/'));
      const auto shares_name = [&](const std::string& other) {
        // Rows of one name may stand in several groups, side by side.
        const bool is_peer = std::ranges::count(other, '/') == std::ranges::count(path, '/') &&
                             repeated_.contains(other);
        return other.ends_with(name) && !is_peer && !(other + "/").starts_with(path + "/");
      };
      const bool is_clear =
          !path.contains(name + "/") && std::ranges::none_of(std::views::keys(sizes_), shares_name);
      sizes[(is_clear ? name : path).substr(1)] += sizes_.at(path);
    }
    return best_first(sizes);
  }

  [[nodiscard]] bool has_seen_enough() const {
    return elements > 1'000'000 || sizes_.size() > 2000;
  }

  size_t elements = 0;

 private:
  struct Open {
    std::string path;
    std::set<std::string> children;
    size_t size;
  };

  std::vector<Open> open_;
  std::set<std::string> repeated_;
  std::map<std::string, size_t> sizes_;
};

}  // namespace

Result<std::string> format_by_bytes(formats::StoredFile file) {
  auto stream = file.take_stream();
  std::string head(kHeadBytes, '\0');
  head.resize(TRY(stream->read(head)));
  const std::string suffix(formats::suffix_by_content(head));
  file.stream = formats::resume(head, std::move(stream));
  if (const auto compression = formats::compression_of("." + suffix);
      compression != formats::Compression::None) {
    if (std::exchange(file.compression, compression) != formats::Compression::None) return "";
    file.stream = formats::decompress(std::move(file.stream), compression);
    const std::string inner = TRY(format_by_bytes(std::move(file)));
    return inner.empty() ? "" : inner + "." + suffix;
  }
  if (suffix == "zip" && (head.contains("[Content_Types].xml") ||
                          head.contains("xl/workbook.xml") || head.contains("xl/worksheets/")))
    return "xlsx";
  if (!suffix.empty()) return formats::file_type(suffix) ? suffix : "";

  const Texts lines = TRY(first_lines(std::move(file)));
  const std::string start = lines.empty() ? "" : ascii_lower(trim(lines.front()));
  if (start.empty() || start.starts_with("<!doctype html") || start.starts_with("<html") ||
      std::ranges::any_of(lines, [](const std::string& line) { return line.contains('\0'); }))
    return "";
  if (start.starts_with('<') && start.contains('>') && !start.contains(">,<")) return "xml";
  return RE2::PartialMatch(start, R"(^(\{\s*("|$)|\[\s*(\{|$)))") ? "json" : "csv";
}

Result<Texts> records_in_json(formats::StoredFile file) {
  const auto source = TRY(formats::TextSource::open(std::move(file), ""));
  const std::string_view text = TRY(source->peek(formats::kMaxRecordBytes));
  const Tree tree = Tree::parse(mend_utf8(text), nullptr, /*allow_exceptions=*/false);
  std::map<std::string, size_t> cells;
  find_rows(tree, "", 0, cells);
  return best_first(cells);
}

Result<Texts> records_in_xml(formats::StoredFile file) {
  XmlCensus census;
  formats::XmlParser parser(file.take_stream(), census);
  while (!census.has_seen_enough() && TRY(parser.feed()) == Next::Ready) {
  }
  return census.rows();
}

bool is_header_record(const std::string& line) {
  return RE2::PartialMatch(line, R"(^"?(HDR|HEADER|H"?[,;|\t]).*(19|20)\d\d-?[01]\d-?[0-3]\d)");
}

bool is_trailer_record(const std::string& line) {
  return RE2::PartialMatch(line, R"(^"?(TRL|TRAILER|EOF|T"?[,;|\t]))");
}

Result<Texts> first_lines(formats::StoredFile file) {
  constexpr size_t kMostLines = 200;
  const auto source = TRY(formats::TextSource::open(std::move(file), ""));
  const std::string_view head = TRY(source->peek(kHeadBytes));
  std::vector<std::string_view> all = split(head, head.contains('\n') ? '\n' : '\r');
  if (head.size() == kHeadBytes && all.size() > 1) all.pop_back();
  Texts lines;
  for (const std::string_view line : all) {
    if (!trim(line).empty() && lines.size() < kMostLines)
      lines.emplace_back(line.substr(0, line.find('\r')));
  }
  return lines;
}

std::string delimiter_of(std::span<const std::string> lines) {
  static const RE2 signs(R"(([~^|!#@:;*\x01\x1E\x1F¦§¬þ]+))");
  std::map<std::string, std::map<size_t, size_t>> lines_by_count;
  for (const std::string& line : lines) {
    std::map<std::string, size_t> counts;
    std::string run;
    for (re2::StringPiece rest = line; RE2::FindAndConsume(&rest, signs, &run);) ++counts[run];
    for (const auto& [text, count] : counts) ++lines_by_count[text][count];
  }
  std::map<std::string, size_t> scores;
  for (const auto& [text, counts] : lines_by_count) {
    const size_t most = std::ranges::max(std::views::values(counts));
    if (most > 1 && 2 * most > lines.size() && lines.front().contains(text) && text != ":")
      scores[text] = most;
  }
  return scores.empty() ? "" : best_first(scores).front();
}

std::vector<size_t> widths_of(std::span<const std::string> lines) {
  std::vector<bool> is_used;
  size_t padded = 0;
  for (const std::string& line : lines) {
    padded += trim(line).contains("  ") ? 1 : 0;
    size_t place = 0;
    for (const char c : line) {
      if ((c & 0xC0) == 0x80 && is_utf8(line)) continue;
      if (place == is_used.size()) is_used.push_back(false);
      if (c != ' ') is_used[place] = true;
      ++place;
    }
  }
  if (lines.size() < 3 || 2 * padded <= lines.size()) return {};
  // A column begins where one that no line uses has ended, and the header has a name in each.
  std::vector<size_t> starts = {0};
  const auto is_named = [&](size_t from, size_t to) {
    return !trim(std::string_view(lines.front())
                     .substr(std::min(from, lines.front().size()), to - from))
                .empty();
  };
  for (size_t place = 1; place < is_used.size(); ++place) {
    const size_t end =
        std::find(is_used.begin() + static_cast<ptrdiff_t>(place), is_used.end(), false) -
        is_used.begin();
    if (is_used[place] && !is_used[place - 1] && is_named(starts.back(), place) &&
        is_named(place, end))
      starts.push_back(place);
  }
  if (starts.size() < 2) return {};
  starts.push_back(is_used.size());
  return {std::from_range,
          starts | std::views::pairwise_transform([](size_t a, size_t b) { return b - a; })};
}

Texts globs_for(const std::string& name) {
  std::string exact = name;
  RE2::GlobalReplace(&exact, R"([*?\[\\])", R"(\\\0)");
  std::string undated = exact;
  RE2::GlobalReplace(&undated, "[0-9]+", "[0-9]*");
  std::string dated = exact;
  RE2::GlobalReplace(&dated, "[0-9]", "[0-9]");
  const size_t first_digit = dated.find("[0-9]");
  return {exact, undated, first_digit == dated.npos ? exact : "*" + dated.substr(first_digit)};
}

}  // namespace varve::onboard
