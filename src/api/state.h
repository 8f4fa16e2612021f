// What a Project holds, and how each of its calls begins and ends.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/memory.h"
#include "base/parallel.h"
#include "query/session.h"
#include "table/place.h"
#include "table/workspace.h"
#include "varve/project.h"

namespace varve {

class Project::State {
 public:
  State(std::string folder, ProjectOptions options, table::Workspace workspace);

  const std::string folder;  // This is as the caller gave it, since messages show it.
  const ProjectOptions options;
  const table::Workspace workspace;

  // Runs the body of a public call with the project's threads and memory. An exception comes back
  // as an error, and no error shows a value from the environment.
  template <class Body>
  auto call(const std::stop_token& stop, const Body& body) const {
    return call({.stop = stop}, {}, body);
  }

  // Does the same, and reports the progress of each of the body's passes under `subject`.
  template <class Body>
  auto call(const Control& control, std::string_view subject, const Body& body) const {
    const CallScope scope({&pool_, memory_, control.stop, subject, &control.progress, &warner_});
    return without_exceptions(body).transform_error([&](Error error) {
      // A stop cuts short the retries that a passing fault would have had.
      if (error.kind == ErrorKind::Transient && control.stop.stop_requested())
        error = check_not_stopped().error();
      if (error.code == "cancelled") error.kind = ErrorKind::Stopped;
      return concealed(std::move(error));
    });
  }

  // Every error that goes into a report must pass through one of these.
  [[nodiscard]] Error concealed(Error error) const;
  [[nodiscard]] Status concealed(Status status) const;
  [[nodiscard]] std::vector<Error> concealed(std::vector<Error> errors) const;

  void warn(const Error& warning) const;
  void notify(std::string_view notice) const;
  [[nodiscard]] const std::function<void(const Error&)>& warner() const { return warner_; }

  // Returns a path from a request as this process can open it.
  [[nodiscard]] std::string path(const std::string& given) const;

  // Opens a place that a request names.
  [[nodiscard]] Result<table::Place> open(const Place& place) const;

  // The session is opened by the first call, so that only queries pay for DuckDB. For a user, a
  // broken grant is a failure.
  [[nodiscard]] Result<const query::Session*> session(const Viewpoint& viewpoint = {}) const;

  // Calls `step` for each table that is named, or for all, until a stop is requested.
  Status for_each_table(std::span<const std::string> names, const Control& control,
                        const std::function<void(const config::Table&)>& step) const;

 private:
  const std::function<void(const Error&)> warner_ = [this](const Error& warning) { warn(warning); };
  const std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  mutable ThreadPool pool_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<query::Session> session_;
};

namespace api {

using State = Project::State;

// Returns `given` as seen from outside `folder`, unless it is absolute or a URL.
std::string path_from(const std::string& folder, const std::string& given);

inline query::Times times_of(const Viewpoint& viewpoint) {
  return {viewpoint.valid_time, viewpoint.system_time, viewpoint.mark};
}

}  // namespace api
}  // namespace varve
