#include "config/files.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "config/section.h"
#include "store/local_store.h"

namespace varve::config {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInclude = "include";
constexpr std::string_view kWildcards = "*?[\\";

// Each member of these is a section of its own, so several files may add to them.
constexpr std::string_view kCollections[] = {"tables", "views", "users"};

Error settings_error(const Node& place, std::string message, std::string hint) {
  return usage_error("bad-config", std::move(message), std::move(hint)).at(place.file, place.line);
}

Result<std::string> read_text(const fs::path& path) {
  return store::open_local_store(path.parent_path())->get(path.filename().string());
}

std::vector<fs::path> matches_of(const std::string& folder, const std::string& pattern) {
  std::string whole;
  for (const char c : pattern.starts_with('/') ? "" : folder + "/")
    whole.append(kWildcards.contains(c) ? "\\" : "").push_back(c);
  glob_t found{};
  glob((whole + pattern).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

Status add_included(const std::string& folder, const Node& top, std::vector<SettingsFile>& files) {
  const Node* include = top.child(kInclude);
  if (include == nullptr) return {};
  const Node alone{.children = {*include}};
  Section section(alone);
  const std::vector<std::string> patterns = section.texts(kInclude);
  TRY(section.finish());

  std::error_code unreadable;
  std::set<fs::path> seen = {fs::weakly_canonical(fs::path(folder) / top.file, unreadable)};
  for (const std::string& pattern : patterns) {
    const std::vector<fs::path> paths = matches_of(folder, pattern);
    // A pattern may match nothing, or deleting the last file of grants would not revoke them.
    if (paths.empty() && pattern.find_first_of(kWildcards) == std::string::npos) {
      return fail(settings_error(*include, "no file matches " + in_quotes(pattern),
                                 R"(write it relative to this file, such as "tables/*.toml")"));
    }
    for (const fs::path& path : paths) {
      if (!seen.insert(fs::weakly_canonical(path, unreadable)).second) continue;
      const std::string name = pattern.starts_with('/') ? path : path.lexically_relative(folder);
      const Result<std::string> text = read_text(path);
      if (!text || !fs::is_regular_file(path, unreadable)) {
        return fail(settings_error(*include, "cannot read " + in_quotes(name),
                                   "include only files of settings that you may read"));
      }
      files.push_back({name, *text});
    }
  }
  return {};
}

Status add_members(Node& to, Node from, bool is_top) {
  for (Node& member : from.children) {
    Node* same = to.child(member.key);
    const bool adds_up = is_top && same != nullptr && same->kind == member.kind;
    if (same == nullptr) {
      to.children.push_back(std::move(member));
    } else if (adds_up && member.kind == Node::List) {
      same->children.append_range(member.children);
    } else if (adds_up && std::ranges::contains(kCollections, member.key)) {
      TRY(add_members(*same, std::move(member), false));
    } else {
      return fail(settings_error(
          member, fmt::format("{} is also in {}:{}", in_quotes(member.key), same->file, same->line),
          "keep it in one file; an included file adds settings, and overrides none"));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<SettingsFile>> read_settings_files(const std::string& folder,
                                                      const std::string& name) {
  Result<std::string> text = read_text(fs::path(folder) / name);
  if (!text && text.error().kind != ErrorKind::NotFound)
    return fail(usage_error("bad-config", text.error().message, text.error().hint).at(name));
  if (!text) {
    return fail(usage_error("no-config",
                            "there is no " + printable(name) + " in " + in_quotes(folder),
                            "write one with `varve init LAKE`, or name its folder with -C"));
  }
  std::vector<SettingsFile> files = {{name, *std::move(text)}};
  // A server reads the files several times a second, and most have nothing to include.
  if (!files.front().text.contains(kInclude)) return files;
  TRY(add_included(folder, TRY(parse_toml(files.front().text, name)), files));
  return files;
}

Result<Node> join_settings(std::span<const SettingsFile> files) {
  Node top = TRY(parse_toml(files.front().text, files.front().name));
  for (const SettingsFile& file : files.subspan(1)) {
    Node included = TRY(parse_toml(file.text, file.name));
    if (const Node* include = included.child(kInclude)) {
      return fail(settings_error(*include, "an included file cannot include others",
                                 "list them all in " + files.front().name));
    }
    TRY(add_members(top, std::move(included), true));
  }
  return top;
}

}  // namespace varve::config
