#include "api/state.h"

#include "api/relations.h"

namespace varve {

std::string api::path_from(const std::string& folder, const std::string& given) {
  const bool stands_alone = given.starts_with('/') || given.contains("://");
  return stands_alone || folder == "." ? given : folder + "/" + given;
}

Result<Project> Project::open(const std::string& folder, ProjectOptions options) {
  return without_exceptions([&]() -> Result<Project> {
    config::Config config = TRY(config::read_config(folder, options.settings_file));
    const config::Variables variables = config.variables;
    Result<table::Workspace> workspace = table::Workspace::open(std::move(config));
    if (!workspace) return fail(variables.conceal(std::move(workspace).error()));
    return Project(std::make_shared<State>(folder.empty() ? "." : folder, std::move(options),
                                           *std::move(workspace)));
  });
}

std::string Project::conceal(std::string_view text) const {
  return state_->workspace.config.variables.conceal(text);
}

Project::State::State(std::string folder, ProjectOptions options, table::Workspace workspace)
    : folder(std::move(folder)),
      options(std::move(options)),
      workspace(std::move(workspace)),
      pool_(this->options.threads != 0 ? this->options.threads : usable_cores()) {}

Error Project::State::concealed(Error error) const {
  return workspace.config.variables.conceal(std::move(error));
}

Status Project::State::concealed(Status status) const {
  return status ? Status() : fail(concealed(std::move(status).error()));
}

std::vector<Error> Project::State::concealed(std::vector<Error> errors) const {
  for (Error& error : errors) error = concealed(std::move(error));
  return errors;
}

void Project::State::warn(const Error& warning) const {
  if (options.warn) options.warn(concealed(warning));
}

void Project::State::notify(std::string_view notice) const {
  if (options.notify) options.notify(workspace.config.variables.conceal(notice));
}

std::string Project::State::path(const std::string& given) const {
  return api::path_from(folder, given);
}

Result<table::Place> Project::State::open(const Place& place) const {
  store::Location location = TRY(store::locate(place.url, folder));
  location.region = place.region;
  location.endpoint = place.endpoint;
  if (!location.is_s3() && !location.endpoint.empty()) {
    return fail(usage_error("bad-location", "a folder has no endpoint",
                            "leave --endpoint out, or give an s3:// URL"));
  }
  return table::Place{location, TRY(store::open_store(location))};
}

Result<const query::Session*> Project::State::session(const Viewpoint& viewpoint) const {
  std::unique_lock lock(mutex_);
  if (!session_) {
    session_ = TRY(query::Session::open(workspace, {.memory_limit = options.memory_limit,
                                                    .providers = {api::outward_relations},
                                                    .warn = warner()}));
  }
  lock.unlock();
  if (viewpoint.user) TRY(session_->check_grants());
  return session_.get();
}

Status Project::State::for_each_table(std::span<const std::string> names, const Control& control,
                                      const std::function<void(const config::Table&)>& step) const {
  const std::vector<const config::Table*> tables = TRY(workspace.config.chosen_tables(names));
  for (size_t i = 0; i < tables.size(); ++i) {
    TRY(check_not_stopped());
    if (control.progress)
      control.progress({tables[i]->name.text(), Progress::Unit::Items, i, tables.size()});
    step(*tables[i]);
  }
  return {};
}

}  // namespace varve
