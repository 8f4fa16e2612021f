#include "query/write/landing.h"

#include <algorithm>

#include "base/hash.h"
#include "lake/free_name.h"
#include "maintain/update.h"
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

// Loads only the file's day, so that no other delivery is recorded as this user's.
Status load(const table::Workspace& workspace, const config::Table& settings,
            const lake::FileName& name, const load::LoadRequest& request) {
  const auto day = TRY(lake::DayFiles::list(*workspace.lake, name));
  const auto report = maintain::update_table(workspace, settings, day.files, request);
  TRY(Status(report.status));
  if (!report.refusals.empty()) return fail(report.refusals.front().error);
  if (!std::ranges::contains(report.files_with_erased, name.key())) return {};
  return fail(write_error("nothing was written: a row's key has been erased from this table",
                          "the table's owner can let it load again, with `varve erase --lift`"));
}

}  // namespace

Result<std::string> land(const table::Workspace& workspace, const config::Table& settings,
                         const Landing& landing) {
  lake::FileName name{.source = settings.name.source,
                      .day = day_of(landing.time),
                      .table = settings.name.table,
                      .time = landing.time - landing.time % kSecond,
                      .suffix = "jsonl"};
  load::LoadRequest request{.plan = true,
                            .run = random_uuid(),
                            .user = landing.user,
                            .reason = landing.reason,
                            .partial = true};
  Checksum checksum;
  checksum.add(landing.records);
  for (auto creation = lake::Creation::NameTaken; creation == lake::Creation::NameTaken;) {
    name.time = TRY(lake::DayFiles::list(*workspace.lake, name)).first_free_time(*name.time);

    table::Workspace rehearsal = workspace;
    rehearsal.lake = std::make_shared<LakeWithFile>(
        *workspace.lake,
        TextReader({name.key(), landing.records.size(), request.run}, landing.records));
    TRY(load(rehearsal, settings, name, request));
    const Status written =
        workspace.lake->put(name.key(), landing.records, store::WriteMode::Create);
    creation = TRY(lake::outcome_of_creation(*workspace.lake, name.key(), written, checksum.hex()));
  }

  request.plan = false;
  if (load(workspace, settings, name, request)) return name.key();
  return fail(
      storage_error("write-not-loaded", name.key() + " is in the lake, but is not loaded yet",
                    "do not write it again: the next `varve run` loads it, or says why not"));
}

}  // namespace varve::query
