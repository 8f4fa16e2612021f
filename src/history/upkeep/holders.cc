#include "history/upkeep/holders.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "history/ledger.h"
#include "history/upkeep/entity.h"
#include "history/upkeep/place.h"
#include "history/upkeep/published_files.h"
#include "history/upkeep/raw_files.h"
#include "history/upkeep/raw_search.h"
#include "history/upkeep/takeover.h"

namespace varve::history {
namespace {

Result<bool> published_file_holds(store::ObjectStore& store, const std::string& key,
                                  const delta::Metadata& metadata, const Entity& entity) {
  const auto file = TRY(delta::ParquetReader::open(TRY(store.open(key))));
  for (size_t group = 0; group < file.group_count(); ++group) {
    std::vector<int> equal(file.group_rows(group));
    for (const delta::Field& field : metadata.fields) {
      const auto name = field.metadata.find(kPublishedName);
      const auto position =
          entity.position(name == field.metadata.end() ? field.name : name->second);
      if (!position) continue;
      delta::Vector cells(field.type);
      TRY(file.read(group, {field.name, field.type}, cells));
      for (size_t row = 0; row < equal.size(); ++row) {
        if (!cells.is_null(row))
          equal[row] += entity.has_value(*position, field.type, cells.cell(row)) ? 1 : -1;
      }
    }
    if (std::ranges::contains(equal, static_cast<int>(entity.value_count()))) return true;
  }
  return false;
}

class Search {
 public:
  Search(const config::Table& settings, const Shape* shape, const Entity& entity)
      : settings_(settings), entity_(entity), raw_(entity, settings, shape) {}

  Status raw_files_in(store::ObjectStore& store) {
    const std::vector<lake::File> files = TRY(list_raw_files(settings_, store));
    std::vector<Result<bool>> holds(files.size());
    TRY(parallel_for(files.size(), [&](size_t i) {
      holds[i] = raw_file_holds(store, files[i]);
      return Status();
    }));
    for (size_t i = 0; i < files.size(); ++i)
      note(holds[i], store.url(files[i].object.key), found.raw);
    return {};
  }

  Status published_files_in(store::ObjectStore& store) {
    const delta::Metadata metadata = TRY(delta::Log(store, "").latest()).metadata;
    for (const store::ObjectInfo& object : TRY(store.list("", ""))) {
      if (!object.key.ends_with(".parquet") || object.key.starts_with(delta::kLogFolder)) continue;
      note(published_file_holds(store, object.key, metadata, entity_), store.url(object.key),
           found.published);
    }
    return {};
  }

  // A place that is out of reach goes on the receipt, and does not stop the search.
  void look(Status (Search::*in)(store::ObjectStore&), store::ObjectStore& store) {
    if (Status done = (this->*in)(store); !done)
      found.unread.push_back(std::move(done).error().at(store.url("")));
  }

  Holders found;

 private:
  Result<bool> raw_file_holds(store::ObjectStore& store, const lake::File& file) const {
    return !TRY(raw_.records_in(TRY(store.open(file.object.key)), file.name, 1)).empty();
  }

  void note(Result<bool> holds, std::string url, std::vector<std::string>& holders) {
    if (!holds) {
      // Not the reader's own message, which may quote the entity.
      found.unread.push_back(Error{holds.error().kind, holds.error().code,
                                   "the file cannot be read", "look at it yourself",
                                   std::move(url)});
    } else if (*holds) {
      holders.push_back(std::move(url));
    }
  }

  const config::Table& settings_;
  const Entity& entity_;
  RawSearch raw_;
};

}  // namespace

Result<Holders> find_holders(const Workspace& workspace, const config::Table& settings,
                             const config::Named<std::string>& key) {
  const Table table = TRY(Table::find(workspace.history, settings));
  const Entity entity = TRY(Entity::named(table, settings, key));
  std::vector<Table> histories = TRY(separate_histories(workspace, settings, table));
  histories.push_back(table);
  std::set<std::string> archives, published;
  for (const Table& history : histories) {
    archives.insert_range(recorded_places(history, kArchivedTo));
    published.insert_range(recorded_places(history, kPublishedTo));
    // Format 1 names an archive only here.
    for (const LedgerEntry& entry : TRY(read_ledger(history))) {
      if (entry.kind == LedgerEntry::Archive) archives.insert(entry.detail);
    }
  }

  Search search(settings, table.shape_at(kForever), entity);
  search.look(&Search::raw_files_in, *workspace.lake);
  for (const std::string& archive : archives)
    search.look(&Search::raw_files_in, *TRY(store::open_store(TRY(place_from_json(archive)))));
  for (const Replica& replica : workspace.replicas)
    search.look(&Search::raw_files_in, *replica.lake);
  for (const std::string& place : published)
    search.look(&Search::published_files_in, *TRY(store::open_store(TRY(place_from_json(place)))));
  return std::move(search.found);
}

}  // namespace varve::history
