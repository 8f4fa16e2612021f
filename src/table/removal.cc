#include "table/removal.h"

#include "base/parallel.h"

namespace varve::table {

bool is_data_key(const Table& table, std::string_view key) {
  return key.starts_with(table.key("kind="));
}

Status remove_caches(const Table& table, const Notes& notes) {
  std::vector<store::ObjectInfo> caches = TRY(table.store().list(table.key(kCacheFolder), ""));
  // Notes of refusals are replaced in one step, so that a kill cannot hide them.
  if (!notes.refusals.empty())
    std::erase_if(caches, [&](const auto& cache) { return cache.key == notes_key(table); });
  TRY(remove_objects(table.store(), caches));
  return save_notes(table, notes, {});
}

Status remove_history(store::ObjectStore& history, const config::TableName& name) {
  TRY(delta::Log(history, name.text() + "/").remove());
  return remove_folder(history, name.text() + "/");
}

Status remove_folder(store::ObjectStore& store, const std::string& folder) {
  TRY(remove_objects(store, TRY(store.list(folder, ""))));
  TRY(store.purge(folder));
  return store.forget_folder(folder);
}

Status remove_objects(store::ObjectStore& store, std::span<const store::ObjectInfo> objects) {
  const auto remove = [&](size_t i) { return store.remove(objects[i].key); };
  return parallel_io(objects.size(), remove, store.concurrency());
}

}  // namespace varve::table
