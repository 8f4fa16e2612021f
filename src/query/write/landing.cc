#include "query/write/landing.h"

#include <algorithm>

#include "base/hash.h"
#include "history/load.h"
#include "query/write/statement.h"

namespace varve::query {
namespace {

using store::ObjectInfo;

class TextReader final : public store::ObjectReader {
 public:
  TextReader(ObjectInfo info, std::string_view text) : info_(std::move(info)), text_(text) {}

  [[nodiscard]] const ObjectInfo& info() const override { return info_; }

  Status read(uint64_t offset, std::span<char> into) override {
    text_.copy(into.data(), into.size(), offset);
    return {};
  }

 private:
  ObjectInfo info_;
  std::string_view text_;
};

// The lake as it would be with one more file.
class LakeWithFile final : public store::ObjectStore {
 public:
  LakeWithFile(ObjectStore& lake, TextReader file) : lake_(&lake), file_(std::move(file)) {}

  [[nodiscard]] std::string url(std::string_view key) const override { return lake_->url(key); }

  Result<std::vector<ObjectInfo>> list(std::string_view folder, std::string_view after) override {
    auto objects = TRY(lake_->list(folder, after));
    const ObjectInfo& info = file_.info();
    if (info.key.starts_with(folder) && info.key > after) {
      objects.insert(std::ranges::lower_bound(objects, info.key, {}, &ObjectInfo::key), info);
    }
    return objects;
  }

  Result<std::unique_ptr<store::ObjectReader>> open(std::string_view key) override {
    if (key == file_.info().key) return std::make_unique<TextReader>(file_);
    return lake_->open(key);
  }

  Result<std::unique_ptr<store::ObjectWriter>> write(std::string_view key,
                                                     store::WriteMode mode) override {
    return lake_->write(key, mode);
  }

  Status remove(std::string_view key) override { return lake_->remove(key); }

 private:
  ObjectStore* lake_;
  TextReader file_;
};

Result<std::vector<lake::File>> files_of_day(store::ObjectStore& lake, const lake::FileName& name) {
  auto objects = TRY(lake.list(lake::day_folder(name.source, name.day), ""));
  return std::move(lake::sort_listing(std::move(objects)).tables[name.table_name()]);
}

// Loads only the file's day, so that no other delivery goes down as this user's.
Status load(const history::Workspace& workspace, const config::Table& settings,
            const lake::FileName& name, const history::LoadRequest& request) {
  const auto files = TRY(files_of_day(*workspace.lake, name));
  const auto report = history::load_table(workspace, settings, files, request);
  TRY(Status(report.status));
  if (!report.refusals.empty()) return fail(report.refusals.front().error);
  if (!std::ranges::contains(report.files_with_erased, name.key())) return {};
  return fail(write_error("nothing was written: a row's key has been erased from this table",
                          "the table's owner can let it load again, with `varve erase --lift`"));
}

// Whether the file was written. If not, someone else has taken the name.
Result<bool> create(store::ObjectStore& lake, const std::string& key, std::string_view records) {
  const Status written = lake.put(key, records, store::WriteMode::Create);
  if (written) return true;
  const ErrorKind kind = written.error().kind;
  if (kind != ErrorKind::Conflict && kind != ErrorKind::Unknown) return fail(written.error());
  const auto there = TRY(lake.get_if_present(key));
  if (!there) return fail(written.error());
  return *there == records;
}

}  // namespace

Result<std::string> land(const history::Workspace& workspace, const config::Table& settings,
                         const Landing& landing) {
  lake::FileName name{.source = settings.name.source,
                      .day = day_of(landing.time),
                      .table = settings.name.table,
                      .time = landing.time - landing.time % kSecond,
                      .suffix = "jsonl"};
  history::LoadRequest request{.plan = true,
                               .run = random_uuid(),
                               .user = landing.user,
                               .reason = landing.reason,
                               .partial = true};
  do {
    const auto files = TRY(files_of_day(*workspace.lake, name));
    const auto is_taken = [&](const lake::File& file) { return file.name.same_part(name); };
    while (std::ranges::any_of(files, is_taken)) *name.time += kSecond;

    history::Workspace rehearsal = workspace;
    rehearsal.lake = std::make_shared<LakeWithFile>(
        *workspace.lake,
        TextReader({name.key(), landing.records.size(), request.run}, landing.records));
    TRY(load(rehearsal, settings, name, request));
  } while (!TRY(create(*workspace.lake, name.key(), landing.records)));

  request.plan = false;
  if (load(workspace, settings, name, request)) return name.key();
  return fail(
      storage_error("write-not-loaded", name.key() + " is in the lake, but is not loaded yet",
                    "do not write it again: the next `varve run` loads it, or says why not"));
}

}  // namespace varve::query
