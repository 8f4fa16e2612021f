#include "history/upkeep/holders.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/parallel.h"
#include "formats/values.h"
#include "history/ledger.h"
#include "history/load/decoder.h"
#include "history/upkeep/entity.h"
#include "history/upkeep/place.h"
#include "history/upkeep/publish.h"
#include "history/upkeep/published_files.h"
#include "history/upkeep/raw_files.h"

namespace varve::history {
namespace {

// Tells whether a raw file's records are an entity's.
class RecordMatcher {
 public:
  RecordMatcher(const Entity& entity, formats::RecordFile& file,
                const formats::ReadOptions& options)
      : entity_(entity),
        file_(file),
        splitter_(file.splitter()),
        one_way_(options, {}),
        other_way_(options, {.decimal_comma = true, .day_first = true}) {}

  bool matches(std::string_view record) {
    // A bad record's fields may be out of place, so its text decides.
    if (!splitter_->split(record, fields_)) return entity_.is_mentioned_in(record);
    size_t equal = 0;
    for (const formats::Field& field : fields_.fields) {
      while (positions_.size() <= field.column) {
        positions_.push_back(entity_.position(file_.column_name(positions_.size())));
      }
      const std::optional<size_t> position = positions_[field.column];
      if (!position) continue;
      const Type type = entity_.columns()[*position].type;
      const auto is_equal = [&](const formats::Value& value) {
        return value.state == formats::Value::Good &&
               entity_.has_value(*position, type, value.cell);
      };
      formats::Evidence evidence = 0;
      const formats::Value value = one_way_.parse(type, field, evidence);
      if (value.state == formats::Value::Null) continue;
      if (!is_equal(value) && (evidence == 0 || !is_equal(other_way_.parse(type, field, evidence))))
        return false;
      ++equal;
    }
    return equal == entity_.value_count();
  }

 private:
  const Entity& entity_;
  formats::RecordFile& file_;
  std::unique_ptr<formats::Splitter> splitter_;
  formats::ValueParser one_way_;  // A spelling such as 03/04/2021 matches if either reading does.
  formats::ValueParser other_way_;
  formats::Fields fields_;
  std::vector<std::optional<size_t>> positions_;  // By the file's column.
};

Result<bool> raw_file_holds(store::ObjectStore& store, const lake::File& file, const Entity& entity,
                            const formats::ReadOptions& options) {
  const auto type = formats::file_type(file.name.suffix);
  if (file.object.size == 0) return false;
  if (!type) return fail(data_error("unknown-format", "Varve cannot read this kind of file", ""));
  const auto records = TRY(formats::open_records(TRY(store.open(file.object.key)), *type, options));
  RecordMatcher matcher(entity, *records, options);
  for (formats::Chunk chunk; TRY(records->next(chunk));) {
    for (size_t i = 0; i < chunk.spans.size(); ++i) {
      if (matcher.matches(chunk.record(i))) return true;
    }
  }
  return false;
}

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
      : settings_(settings), entity_(entity), options_(read_options(settings, shape)) {}

  Status raw_files_in(store::ObjectStore& store) {
    const std::vector<lake::File> files = TRY(list_raw_files(settings_, store));
    std::vector<Result<bool>> holds(files.size());
    TRY(parallel_for(files.size(), [&](size_t i) {
      holds[i] = raw_file_holds(store, files[i], entity_, options_);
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
  formats::ReadOptions options_;
};

}  // namespace

Result<Holders> find_holders(const Workspace& workspace, const config::Table& settings,
                             const config::Named<std::string>& key) {
  const Table table = TRY(Table::open(workspace.history, settings.name));
  const Entity entity = TRY(Entity::named(table, settings, key));
  std::set<std::string> archives;
  for (const LedgerEntry& entry : TRY(read_ledger(table))) {
    if (entry.kind == LedgerEntry::Archive) archives.insert(entry.detail);
  }

  Search search(settings, table.shape_at(kForever), entity);
  search.look(&Search::raw_files_in, *workspace.lake);
  for (const std::string& archive : archives) {
    search.look(&Search::raw_files_in, *TRY(store::open_store(TRY(place_from_json(archive)))));
  }
  for (const Replica& replica : workspace.replicas)
    search.look(&Search::raw_files_in, *replica.lake);
  for (const store::Location& place : TRY(published_places(table))) {
    search.look(&Search::published_files_in, *TRY(store::open_store(place)));
  }
  return std::move(search.found);
}

}  // namespace varve::history
