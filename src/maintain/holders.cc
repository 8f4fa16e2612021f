#include "maintain/holders.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "maintain/mentions.h"
#include "maintain/raw_search.h"
#include "maintain/takeover.h"
#include "table/entity.h"
#include "table/ledger.h"
#include "table/place.h"

namespace varve::maintain {
namespace {

using Reader = std::unique_ptr<store::ObjectReader>;

Result<bool> published_file_holds(Reader object, const delta::Metadata& metadata,
                                  const table::Entity& entity) {
  const auto file = TRY(delta::ParquetReader::open(std::move(object)));
  for (size_t group = 0; group < file.group_count(); ++group) {
    std::vector<int> equal(file.group_rows(group));
    for (const delta::Field& field : metadata.fields) {
      const auto position =
          entity.position(field.metadata.value(table::kPublishedName, field.name));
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
  Search(const config::Table& settings, const table::SchemaVersion* schema,
         const table::Entity& entity)
      : settings_(settings), entity_(entity), raw_(entity, settings, schema) {}

  Status raw_files_in(store::ObjectStore& store) {
    const auto is_the_tables = [&](const std::string& key) {
      const auto name = lake::FileName::parse(key);
      return name && settings_.goes_by(name->table_name());
    };
    const auto holds = [&](Reader object) -> Result<bool> {
      const lake::FileName name = TRY(lake::FileName::parse(object->info().key));
      return !TRY(raw_.records_in(std::move(object), name, 1)).empty();
    };
    return search(store, settings_.name.source + "/", is_the_tables, holds, found.raw);
  }

  Status published_files_in(store::ObjectStore& store) {
    const delta::Metadata metadata = TRY(delta::Log(store, "").latest()).metadata;
    const auto is_data = [](const std::string& key) {
      return key.ends_with(".parquet") && !key.starts_with(delta::kLogFolder);
    };
    const auto holds = [&](Reader object) {
      return published_file_holds(std::move(object), metadata, entity_);
    };
    return search(store, "", is_data, holds, found.published);
  }

  Status working_files_in(store::ObjectStore& history) {
    return find_mentions(history, settings_, entity_, found);
  }

  // A place that is out of reach goes on the receipt, and does not stop the search.
  void look(Status (Search::*in)(store::ObjectStore&), store::ObjectStore& store) {
    if (Status done = (this->*in)(store); !done)
      found.unread.push_back(std::move(done).error().at(store.url("")));
  }

  Holders found;

 private:
  // Reads the wanted files of a folder, and then the earlier versions that a bucket keeps of any.
  Status search(store::ObjectStore& store, const std::string& folder,
                const std::function<bool(const std::string& key)>& is_wanted,
                const std::function<Result<bool>(Reader)>& holds,
                std::vector<std::string>& holders) {
    std::vector<store::OldVersion> files;
    for (const store::ObjectInfo& object : TRY(store.list(folder, "")))
      files.push_back({object.key});
    const auto earlier = store.old_versions(folder);
    if (earlier) files.append_range(*earlier);
    std::erase_if(files, [&](const store::OldVersion& file) { return !is_wanted(file.key); });

    std::vector<Result<bool>> verdicts(files.size());
    TRY(parallel_for(files.size(), [&](size_t i) {
      verdicts[i] = (files[i].id.empty() ? store.open(files[i].key) : store.open_old(files[i]))
                        .and_then(holds);
      return Status();
    }));
    for (size_t i = 0; i < files.size(); ++i) {
      const std::string version = files[i].id.empty() ? "" : "?versionId=" + files[i].id;
      note(verdicts[i], store.url(files[i].key) + version, holders);
    }
    return earlier ? Status() : fail(earlier.error());
  }

  void note(Result<bool> holds, std::string url, std::vector<std::string>& holders) {
    if (!holds) {
      // The reader's own message is not used, as it may quote the entity.
      found.unread.push_back(Error{holds.error().kind, holds.error().code,
                                   "the file cannot be read", "look at it yourself",
                                   std::move(url)});
    } else if (*holds) {
      holders.push_back(std::move(url));
    }
  }

  const config::Table& settings_;
  const table::Entity& entity_;
  RawSearch raw_;
};

}  // namespace

Result<Holders> find_holders(const table::Workspace& workspace, const config::Table& settings,
                             const config::Named<std::string>& key) {
  const table::Table table = TRY(table::Table::find(workspace.history, settings));
  const table::Entity entity = TRY(table::Entity::named(table, settings, key));
  std::vector<table::Table> histories = TRY(separate_histories(workspace, settings, table));
  histories.push_back(table);
  std::set<std::string> archives, published;
  for (const table::Table& history : histories) {
    archives.insert_range(table::recorded_places(history, table::kArchivedTo));
    published.insert_range(table::recorded_places(history, table::kPublishedTo));
    // In format 1, only the ledger names an archive.
    for (const table::LedgerEntry& entry : TRY(table::read_ledger(history))) {
      if (entry.kind == table::LedgerEntry::Archive) archives.insert(entry.detail);
    }
  }

  Search search(settings, table.schema_at(kForever), entity);
  search.look(&Search::raw_files_in, *workspace.lake);
  for (const std::string& archive : archives)
    search.look(&Search::raw_files_in,
                *TRY(store::open_store(TRY(table::place_from_json(archive)))));
  search.look(&Search::working_files_in, *workspace.history);
  for (const table::Replica& replica : workspace.replicas) {
    search.look(&Search::raw_files_in, *replica.lake);
    search.look(&Search::working_files_in, *replica.history);
  }
  for (const std::string& place : published)
    search.look(&Search::published_files_in,
                *TRY(store::open_store(TRY(table::place_from_json(place)))));
  return std::move(search.found);
}

}  // namespace varve::maintain
