#include "onboard/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "load/load.h"
#include "store/local_store.h"

namespace varve::onboard {
namespace {

// Shows exports under the names that they will have in the lake.
class AsLake final : public store::ObjectStore {
 public:
  AsLake(std::shared_ptr<ObjectStore> store, std::span<const lake::File> exports)
      : store_(std::move(store)) {
    for (lake::File file : exports) {
      keys_[file.name.key()] = std::exchange(file.object.key, file.name.key());
      files.push_back(std::move(file));
    }
  }

  [[nodiscard]] std::string own_key(std::string_view key) const {
    const auto found = keys_.find(std::string(key));
    return found != keys_.end() ? found->second : std::string(key);
  }

  [[nodiscard]] std::string url(std::string_view key) const override {
    return store_->url(own_key(key));
  }
  Result<std::unique_ptr<store::ObjectReader>> open(std::string_view key) override {
    return store_->open(own_key(key));
  }
  Result<std::vector<store::ObjectInfo>> list(std::string_view /*folder*/,
                                              std::string_view /*after*/) override {
    return {};
  }
  Result<std::unique_ptr<store::ObjectWriter>> write(std::string_view /*key*/,
                                                     store::WriteMode /*mode*/) override {
    return fail(read_only());
  }
  Status remove(std::string_view /*key*/) override { return fail(read_only()); }

  std::vector<lake::File> files;

 private:
  static Error read_only() {
    return storage_error("internal", "a trial load tried to write", "report this");
  }

  std::shared_ptr<ObjectStore> store_;
  std::map<std::string, std::string> keys_;
};

}  // namespace

Status warn_of_refusals(const config::Config& config, std::shared_ptr<store::ObjectStore> files,
                        Proposal& proposal) {
  constexpr size_t kShown = 5;
  const auto lake = std::make_shared<AsLake>(std::move(files), proposal.sampled);
  // A plan writes nothing, so its history can be a folder that is not there.
  const table::Workspace workspace{config, lake,
                                   store::open_local_store(config.folder + "/." + random_uuid())};
  config::Table settings = *TRY(config.table(proposal.table));
  // More keys leave between days that lie far apart than from one day to the next.
  if (!proposal.has_every_day) settings.max_deleted = 1;
  table::Table table = TRY(table::Table::open(workspace.history, settings.name));
  load::LoadReport report;
  TRY(load::load_table(workspace, settings, table, lake->files, {.plan = true}, report));

  for (table::Refusal& refusal : report.refusals | std::views::take(kShown)) {
    Error& error = refusal.error;
    error.file = lake->own_key(error.file);
    proposal.settings.push_back(
        {fmt::format(
             "{}. That day will be refused: {}; or leave it out with `varve run --withdraw {}@{}`.",
             error.text(), error.hint, proposal.table, format_day(day_of(refusal.delivery))),
         "", Setting::Warning});
  }
  if (report.refusals.size() <= kShown) return {};
  std::vector<std::string> days;
  for (const table::Refusal& refusal : std::span(report.refusals).subspan(kShown))
    days.push_back(format_day(day_of(refusal.delivery)));
  proposal.settings.push_back(
      {fmt::format("These days will be refused too, and `varve check` says why: {}.",
                   quoted_list(days)),
       "", Setting::Warning});
  return {};
}

}  // namespace varve::onboard
