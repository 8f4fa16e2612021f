#include "replica/mirror.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "table/raw_files.h"
#include "table/removal.h"

namespace varve::replica {
namespace {

using Objects = std::vector<store::ObjectInfo>;

const store::ObjectInfo* find(const Objects& sorted, const std::string& key) {
  const auto found = std::ranges::lower_bound(sorted, key, {}, &store::ObjectInfo::key);
  return found != sorted.end() && found->key == key ? &*found : nullptr;
}

std::set<std::string> named_keys(const table::Table& table) {
  std::set<std::string> keys;
  for (const delta::DataFile& file : table.snapshot().files) keys.insert(table.key(file.path));
  return keys;
}

Error diverged(const table::Table& copy, const table::Table& source) {
  return data_error("diverged",
                    fmt::format("this copy has commits that {} does not",
                                source.store().url(source.folder().text())),
                    "if the primary has lost them, restore it with `varve replicate --restore-from "
                    "URL`; otherwise keep the copy that is right and move the other away")
      .at(copy.store().url(copy.folder().text()));
}

Status write_commit(const table::Table& source, const table::Table& copy, int64_t version,
                    std::string_view text) {
  Status written = copy.log().write(version, text);
  if (written || written.error().kind != ErrorKind::Conflict) return written;
  return fail(diverged(copy, source));
}

class Mirror {
 public:
  Mirror(table::Table& source, table::Table copy, Copied& copied)
      : source_(source), copy_(std::move(copy)), copied_(copied) {}

  Status run() {
    TRY(catch_up());
    TRY(prune());
    return erases_ ? copy_.store().purge(copy_.key("")) : Status();
  }

  Status catch_up() {
    // The copy was opened after the source, and another process may have moved it on.
    if (copy_.snapshot().version > source_.snapshot().version) TRY(source_.refresh());
    TRY(check_follows(copy_, source_));
    held_ = TRY(copy_.store().list(copy_.key(""), ""));
    TRY(read_commits());
    TRY(copy_files());
    TRY(every_step_is_whole_ ? append_commits() : jump());
    copied_.commits += texts_.size();
    return settle_pending(source_, copy_);
  }

 private:
  [[nodiscard]] size_t threads() const {
    return std::max(source_.store().concurrency(), copy_.store().concurrency());
  }
  [[nodiscard]] int64_t version_of(size_t text) const {
    return copy_.snapshot().version + 1 + static_cast<int64_t>(text);
  }

  Status read_commits() {
    texts_.resize(source_.snapshot().version - copy_.snapshot().version);
    const auto read = [&](size_t i) -> Status {
      texts_[i] = TRY(source_.log().text(version_of(i)));
      return {};
    };
    TRY(parallel_io(texts_.size(), read, threads()));

    const std::set<std::string> named = named_keys(source_);
    for (size_t i = 0; i < texts_.size(); ++i) {
      Result<delta::Commit> commit = delta::parse_commit(texts_[i]);
      if (!commit) {
        return fail(
            std::move(commit.error()).at(source_.store().url(source_.log().key(version_of(i)))));
      }
      erases_ |= commit->change.operation == "erase";
      // Under its new name, a history must not be found as it was before it had that name.
      every_step_is_whole_ &= commit->change.operation != table::kRenameOperation;
      for (const delta::DataFile& file : commit->change.added) {
        every_step_is_whole_ &= named.contains(source_.key(file.path));
      }
    }
    return {};
  }

  Status copy_files() {
    std::vector<delta::DataFile> missing = source_.snapshot().files;
    std::erase_if(missing, [&](const delta::DataFile& file) {
      const store::ObjectInfo* held = find(held_, copy_.key(file.path));
      return held != nullptr && held->size == file.size;
    });
    const auto copy = [&](size_t i) {
      return copy_data_file(source_.store(), source_.key(missing[i].path), copy_, missing[i]);
    };
    TRY(parallel_io(missing.size(), copy, table::copies_at_once(source_.store(), copy_.store())));
    copied_.files += missing.size();
    copied_.bytes += table::total_bytes(missing);
    return {};
  }

  Status append_commits() {
    for (size_t i = 0; i < texts_.size(); ++i)
      TRY(write_commit(source_, copy_, version_of(i), texts_[i]));
    const int64_t due =
        source_.snapshot().version / delta::kCheckpointEvery * delta::kCheckpointEvery;
    if (due <= std::max<int64_t>(copy_.snapshot().version, 0)) return {};
    return copy_.log().write_checkpoint(source_.snapshot());
  }

  // The commits in between name files that were compacted or erased since, so no reader may stop
  // at one. They wait out of sight until the checkpoint moves the copy on in one step.
  Status jump() {
    const auto stage = [&](size_t i) {
      return copy_.store().put(copy_.log().pending_key(version_of(i)), texts_[i],
                               store::WriteMode::Replace);
    };
    TRY(parallel_io(texts_.size(), stage, threads()));
    return copy_.log().write_checkpoint(source_.snapshot());
  }

  // The source keeps a replaced file for as long as readers may need it, so the copy does too.
  Status prune() {
    const std::set<std::string> named = named_keys(source_);
    Objects dead = std::move(held_);
    std::erase_if(dead, [&](const store::ObjectInfo& object) {
      return !table::is_data_key(copy_, object.key) || named.contains(object.key);
    });
    if (dead.empty()) return {};
    const Objects kept = TRY(source_.store().list(source_.key(""), ""));
    std::erase_if(dead, [&](const auto& object) { return find(kept, object.key) != nullptr; });
    return table::remove_objects(copy_.store(), dead);
  }

  table::Table& source_;
  table::Table copy_;
  Copied& copied_;
  Objects held_;
  std::vector<std::string> texts_;  // These are the commits that the copy lacks.
  bool every_step_is_whole_ = true;
  bool erases_ = false;
};

}  // namespace

Status check_follows(const table::Table& copy, const table::Table& source) {
  const delta::Snapshot &held = copy.snapshot(), &wanted = source.snapshot();
  if (held.version < 0) return {};
  if (held.version > wanted.version) return fail(diverged(copy, source));
  const std::string token =
      held.version == wanted.version ? wanted.token : TRY(source.log().read(held.version)).token;
  return token == held.token ? Status() : fail(diverged(copy, source));
}

Status mirror(table::Table& source, const std::shared_ptr<store::ObjectStore>& target,
              Copied& copied, const std::function<Status()>& first) {
  const auto round = [&]() -> Status {
    if (first) TRY(first());
    return Mirror(source, TRY(table::Table::open(target, source.folder())), copied).run();
  };
  // A commit made meanwhile may be an erasure of what was just copied.
  constexpr int kMostRounds = 3;
  for (int rounds = 1; rounds <= kMostRounds; ++rounds) {
    TRY(table::retry_on_conflict(source, round));
    const int64_t version = source.snapshot().version;
    if (copied.commits > 0) TRY(source.refresh());
    if (source.snapshot().version == version) break;
  }
  return {};
}

Status settle_pending(const table::Table& source, const table::Table& copy) {
  const std::string folder = copy.key(delta::kPendingFolder);
  Objects pending = TRY(copy.store().list(folder, ""));
  const auto version = [&](const store::ObjectInfo& object) {
    return parse_integer(split(object.key.substr(folder.size()), '.')[0]).value_or(kForever);
  };
  std::erase_if(pending,
                [&](const auto& object) { return version(object) > source.snapshot().version; });
  // Commits are written from the last down, so that a listing never shows one in between as the
  // log's end.
  for (const store::ObjectInfo& object : pending | std::views::reverse) {
    TRY(write_commit(source, copy, version(object), TRY(source.log().text(version(object)))));
  }
  return table::remove_objects(copy.store(), pending);
}

Status copy_history(table::Table& source, const table::Table& copy) {
  Copied copied;
  return Mirror(source, copy, copied).catch_up();
}

Status copy_data_file(store::ObjectStore& source, const std::string& key,
                      const table::Table& target, const delta::DataFile& file) {
  const auto object = TRY(source.open(key));
  const auto copy = TRY(target.create(file));
  if (TRY(store::copy_bytes(*object, *copy)) == checksum_tag(file)) return copy->finish();
  return fail(data_error("damaged-file", "the file does not match its checksum, and was not copied",
                         "run `varve verify --repair`")
                  .at(source.url(key)));
}

std::string checksum_tag(const delta::DataFile& file) {
  const auto tag = file.tags.find(table::kChecksumTag);
  return tag == file.tags.end() ? "" : tag->second;
}

}  // namespace varve::replica
