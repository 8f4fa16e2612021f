#include "ingest/files/manifest.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>

#include "base/hash.h"
#include "base/text.h"
#include "formats/text/encoding.h"
#include "ingest/files/input.h"

namespace varve::ingest {
namespace {

constexpr std::string_view kInline = "S3ReaderTextManifestFile";
constexpr std::string_view kLinked = "S3ReaderS3LinkManifestFile";
constexpr size_t kAdvisedBytes = size_t{164} << 10;
constexpr size_t kAdvisedLines = 4096;

Error bad_line(std::string message, std::string hint) {
  return usage_error("bad-manifest", std::move(message), std::move(hint));
}

bool has(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

Result<std::string> read_key(std::string_view key, bool local) {
  if (key.empty()) return fail(bad_line("a key is empty", "write the line as TYPE:key|TYPE:key"));
  if (key.contains('\0')) return fail(bad_line("a key holds a NUL", "save the manifest as UTF-8"));
  if (key.starts_with("s3://")) {
    return fail(bad_line(in_quotes(key) + " is a URL, and not a key",
                         "name the bucket in readConnector.bucketName, and only keys here"));
  }
  const bool plain = key[0] != '/' && key[0] != '.' && !has(key, "/.") && !has(key, "//");
  if (!local || plain) return std::string(key);
  const std::filesystem::path path = std::filesystem::path(key).lexically_normal();
  if (path.is_relative() && *path.begin() != "..") return path.string();
  return fail(bad_line(in_quotes(key) + " leaves the dataset's directory",
                       "give a path inside readConnector.directory"));
}

Result<LineFile> read_typed_key(std::string_view item, const LineRules& rules) {
  const size_t colon = item.find(':');
  const std::string type = ascii_lower(trim(item.substr(0, colon)));
  for (const FileRole& role : rules.layout.files) {
    if (colon != item.npos && type == ascii_lower(role.type))
      return LineFile{&role, TRY(read_key(trim(item.substr(colon + 1)), rules.local))};
  }
  std::vector<std::string> forms(rules.layout.files.size());
  std::ranges::transform(rules.layout.files, forms.begin(),
                         [](auto& r) { return r.type + ":key"; });
  return fail(bad_line(in_quotes(trim(item)) + " does not start with a type of this dataset",
                       "write the line as " + join(forms, "|")));
}

// Finds a line that came before, without keeping a copy of any line.
class SeenLines {
 public:
  explicit SeenLines(const std::vector<Plan::NewTask>& tasks) : tasks_(tasks) {}

  // Adds the last of the tasks, and returns the line of an earlier equal one, or 0.
  uint32_t add(uint32_t line) {
    if (slots_.size() < 2 * tasks_.size()) grow();
    const Slot slot{hash64(tasks_.back().id), static_cast<uint32_t>(tasks_.size() - 1), line};
    Slot& place = place_of(slot);
    return place.line != 0 ? place.line : std::exchange(place, slot).line;
  }

 private:
  struct Slot {
    uint64_t hash;
    uint32_t task;
    uint32_t line;  // It is 0 in an empty slot.
  };

  Slot& place_of(const Slot& slot) {
    for (size_t i = slot.hash;; ++i) {
      Slot& place = slots_[i & (slots_.size() - 1)];
      if (place.line == 0) return place;
      if (place.hash == slot.hash && tasks_[place.task].id == tasks_[slot.task].id) return place;
    }
  }

  void grow() {
    const auto old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(4 * tasks_.size())));
    for (const Slot& slot : old) {
      if (slot.line != 0) place_of(slot) = slot;
    }
  }

  const std::vector<Plan::NewTask>& tasks_;
  std::vector<Slot> slots_;
};

// Takes lines one at a time, so that a linked manifest is never in memory twice.
class TaskList {
 public:
  TaskList(const LineRules& rules, const std::string& place) : rules_(rules), place_(place) {}

  Status add(std::string_view line) {
    if (++number_ == 1 && line.starts_with(formats::kByteOrderMark))
      line.remove_prefix(formats::kByteOrderMark.size());
    line = trim(line);
    if (line.empty()) return {};
    Result<std::string> id =
        is_utf8(line) ? rules_.task_id(line)
                      : fail(bad_line("the line is not UTF-8", "save the manifest as UTF-8"));
    if (!id) return fail(here(std::move(id).error()));
    tasks_.push_back({*std::move(id)});
    const uint32_t first = seen_.add(number_);
    if (first == 0) return {};
    return fail(here(bad_line(fmt::format("{} repeats line {}", in_quotes(line), first),
                              "remove one of them, or its records would land twice")));
  }

  Result<std::vector<Plan::NewTask>> finish() && {
    if (!tasks_.empty()) return std::move(tasks_);
    return fail(bad_line("the manifest has no lines", "list a key on each line").at(place_));
  }

 private:
  [[nodiscard]] Error here(Error error) const {
    error.message.insert(0, fmt::format("manifest line {}: ", number_));
    return std::move(error).at(place_);
  }

  const LineRules& rules_;
  const std::string& place_;
  uint32_t number_ = 0;
  std::vector<Plan::NewTask> tasks_;
  SeenLines seen_{tasks_};
};

Result<Input> open_link(const store::Location& link) {
  const size_t slash = link.url.rfind('/');
  const auto folder = TRY(store::open_store({link.url.substr(0, slash), link.region}));
  return Input::open(TRY(folder->open(link.url.substr(slash + 1))));
}

}  // namespace

Result<std::vector<LineFile>> LineRules::files(std::string_view line) const {
  if (layout.reader != ReaderType::MultipleFiles)
    return std::vector{LineFile{layout.files.data(), TRY(read_key(line, local))}};
  std::vector<LineFile> files;
  for (const std::string_view item : split(line, '|'))
    files.push_back(TRY(read_typed_key(item, *this)));
  for (const FileRole& role : layout.files) {
    const auto count = std::ranges::count(files, &role, &LineFile::role);
    if (count > 1) return fail(bad_line("it has two " + role.type + " files", "give each a line"));
    if (count == 0 && !role.occurs.optional)
      return fail(bad_line("it has no " + role.type + " file", "add |" + role.type + ":key"));
  }
  std::ranges::sort(files, {}, &LineFile::role);
  return files;
}

Result<std::string> LineRules::task_id(std::string_view line) const {
  if (layout.reader != ReaderType::MultipleFiles) return read_key(line, local);
  std::string id;
  id.reserve(line.size());
  for (const auto& [role, key] : TRY(files(line)))
    id.append(id.empty() ? "" : "|").append(role->type).append(":").append(key);
  return id;
}

Result<Manifest> Manifest::open(const ConnectorContext& context) {
  const Dataset& dataset = context.dataset;
  Section& section = dataset.manifest;
  if (!dataset.root.has("manifestFile"))
    return fail(dataset.root.error("manifestFile", "is missing", "add it; see docs/ingest.md"));
  const bool has_link = section.has("manifestFileS3Uri");
  const std::string type = section.choice(
      "manifestType", {std::string(kInline), std::string(kLinked)}, has_link ? kLinked : kInline);
  const std::string region = section.text("region", dataset.region);

  Manifest manifest;
  manifest.section_ = section;
  if (type == kLinked) {
    const std::string uri = section.required_text("manifestFileS3Uri");
    TRY(section.status());
    Result<store::Location> link = locate_input(uri, context);
    if (!link || (link->is_s3() && std::ranges::count(link->url, '/') < 3))
      return fail(section.error("manifestFileS3Uri", "names no file", "give a path or s3://b/key"));
    link->region = region;
    manifest.place_ = link->url;
    manifest.link_ = *std::move(link);
    return manifest;
  }
  manifest.place_ = dataset.file;
  const std::string& text = manifest.contents_ = section.required_text("fileContents");
  TRY(section.status());
  const auto lines = static_cast<size_t>(std::ranges::count(trim(text), '\n')) + 1;
  if (text.size() > kAdvisedBytes || lines > kAdvisedLines) {
    context.warn(section.error(
        "fileContents", "is over 164 KB or 4,096 lines",
        fmt::format("put the lines in a file, and link it with {} and manifestFileS3Uri",
                    kLinked)));
  }
  return manifest;
}

Result<std::vector<Plan::NewTask>> Manifest::tasks(const LineRules& rules) const {
  TaskList list(rules, place_);
  if (!link_) {
    for (const std::string_view line : split(contents_, '\n')) TRY(list.add(line));
    return std::move(list).finish();
  }
  Result<Input> input = open_link(*link_);
  if (!input && input.error().kind == ErrorKind::NotFound) {
    return fail(section_.error("manifestFileS3Uri", "names " + place_ + ", which is not there",
                               "mend the path, or put the manifest there"));
  }
  for (Input text = TRY(std::move(input)); TRY(text.has_at_least(1));) {
    const size_t feed = TRY(text.find("\n"));
    TRY(list.add(text.window().substr(0, feed)));
    text.consume(feed == std::string_view::npos ? text.window().size() : feed + 1);
  }
  return std::move(list).finish();
}

Result<store::Location> locate_input(std::string_view path, const ConnectorContext& context) {
  store::Location own = TRY(store::locate(path, context.dataset.folder));
  if (own.is_s3() || access(own.url.c_str(), F_OK) == 0) return own;
  const store::Location other = TRY(store::locate(path, context.workspace.config.folder));
  return access(other.url.c_str(), F_OK) == 0 ? other : own;
}

}  // namespace varve::ingest
