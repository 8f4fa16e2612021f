#include "table/workspace.h"

#include <unistd.h>

#include "base/parallel.h"
#include "base/text.h"
#include "delta/parquet.h"

namespace varve::table {

bool SeenHistories::has_vanished(const config::TableName& table, bool exists) {
  const std::scoped_lock lock(mutex_);
  if (exists) seen_.insert(table);
  return !exists && seen_.contains(table);
}

void Outage::note(Error error, Duration lasting) {
  const std::scoped_lock lock(mutex_);
  error_ = std::move(error);
  until_ = steady_now() + lasting;
}

Status Outage::check() const {
  const std::scoped_lock lock(mutex_);
  return steady_now() < until_ ? fail(error_) : Status();
}

Result<Workspace> Workspace::open(const std::string& folder, const std::string& file) {
  return open(TRY(config::read_config(folder, file)));
}

Result<Workspace> Workspace::open(config::Config config) {
  Workspace workspace{.config = std::move(config)};
  workspace.lake = TRY(store::open_store(workspace.config.lake));
  workspace.history = TRY(store::open_store(workspace.config.history));
  workspace.replicas = TRY(open_replicas(workspace.config));
  return workspace;
}

Result<std::vector<Replica>> open_replicas(const config::Config& config) {
  std::vector<Replica> replicas;
  for (const store::Location& place : config.replicas) {
    const auto part = [&](const char* name) {
      return store::open_store({place.url + name, place.region, place.endpoint});
    };
    replicas.push_back({place, TRY(part("/lake")), TRY(part("/history"))});
  }
  return replicas;
}

Result<lake::Listing> list_for(const Workspace& workspace, std::span<const std::string> tables) {
  const store::Location& lake = workspace.config.lake;
  if (!lake.is_s3() && access(lake.url.c_str(), F_OK) != 0) {
    return fail(usage_error("no-lake", "there is no lake at " + in_quotes(lake.url),
                            "mend 'lake' in varve.toml, or add a first file with `varve put`"));
  }
  std::set<std::string> sources;
  for (const std::string& name : tables)
    sources.insert(TRY(workspace.config.table(name))->name.source);
  // A listing is mostly held against a ledger next, so a long one hides the loading of its reader.
  // The system may have no thread to give, which costs only that time.
  const auto preparing = without_exceptions([]() -> Result<std::jthread> {
    return start_thread([](const std::stop_token& stop) {
      if (sleep_unless_stopped(stop, 2 * kMillisecond)) delta::ParquetReader::prepare();
    });
  });
  return lake::list_lake(*workspace.lake, std::vector(sources.begin(), sources.end()));
}

}  // namespace varve::table
