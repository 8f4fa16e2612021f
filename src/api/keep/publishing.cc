#include "api/keep/publishing.h"

#include <fmt/format.h>

#include <algorithm>

namespace varve {
namespace api {
namespace {

Result<publish::Job> job_for(const config::Publish& listed) {
  return publish::Job{{listed.place, TRY(store::open_store(listed.place))}, listed.view};
}

Result<publish::Published> refresh(const State& project, const config::Publish& listed,
                                   bool forgets) {
  publish::Job job = TRY(job_for(listed));
  job.forgets = forgets;
  const config::Table& table = *TRY(project.workspace.config.table(listed.table.text()));
  return without_exceptions([&] { return publish::publish(project.workspace, table, job); });
}

Result<bool> was_published_to(const State& project, const config::Table& settings,
                              const std::string& url) {
  const table::Table table = TRY(table::Table::find(project.workspace.history, settings));
  for (const std::string& place : table::recorded_places(table, table::kPublishedTo)) {
    if (TRY(table::place_from_json(place)).url == url) return true;
  }
  return false;
}

Result<Publication> publish_once(const State& project, const PublishRequest& request) {
  const config::Config& config = project.workspace.config;
  const config::Table& table = *TRY(config.table(request.table));
  publish::Job job{TRY(project.open(request.to))};
  const std::string name = table.name.text();
  for (const config::Publish* listed : publications_of(config, {&name, 1})) {
    if (listed->place.url == job.place.location.url) job = TRY(job_for(*listed));
  }
  job.plan = request.plan;
  const publish::Published published = TRY(publish::publish(project.workspace, table, job));
  return Publication{name, job.place.location.url, published.rows, published.changed,
                     published.replaced};
}

}  // namespace

std::vector<const config::Publish*> publications_of(const config::Config& config,
                                                    std::span<const std::string> tables) {
  std::vector<const config::Publish*> chosen;
  for (const config::Publish& listed : config.publications) {
    if (tables.empty() || std::ranges::contains(tables, listed.table.text()))
      chosen.push_back(&listed);
  }
  return chosen;
}

Result<publish::Standing> standing_of(const table::Workspace& workspace,
                                      const config::Publish& listed) {
  const config::Table& table = *TRY(workspace.config.table(listed.table.text()));
  return job_for(listed)
      .and_then(
          [&](const publish::Job& job) { return publish::standing_of(workspace, table, job); })
      .transform_error(
          [&](Error error) { return workspace.config.variables.conceal(std::move(error)); });
}

std::vector<Refreshed> publish_after_commit(const State& project,
                                            std::span<const std::string> tables) {
  std::vector<Refreshed> all;
  for (const config::Publish* listed : publications_of(project.workspace.config, tables)) {
    Refreshed& one = all.emplace_back(listed->table.text(), listed->place.url, listed->view);
    const Result<publish::Published> published = refresh(project, *listed, false);
    if (published) {
      one.changed = published->changed;
      one.rows = published->rows;
      one.files = published->files_written;
      one.bytes = published->bytes_written;
      continue;
    }
    one.status = fail(project.concealed(published.error()));
    Error warning = published.error();
    warning.message += fmt::format("; {} is not up to date at {}", one.table, one.url);
    project.warn(warning);
  }
  return all;
}

std::vector<Error> forget_in_publications(const State& project, const config::Table& table) {
  const std::string name = table.name.text();
  std::vector<Error> unfinished;
  for (const config::Publish* listed : publications_of(project.workspace.config, {&name, 1})) {
    if (!was_published_to(project, table, listed->place.url).value_or(true)) continue;
    Result<publish::Published> done = refresh(project, *listed, true);
    if (done) continue;
    done.error().file = listed->place.url;
    unfinished.push_back(std::move(done).error());
  }
  return unfinished;
}

}  // namespace api

Result<Publication> Project::publish(const PublishRequest& request, const Control& control) const {
  return state_->call(control, request.table, [&] { return api::publish_once(*state_, request); });
}

}  // namespace varve
