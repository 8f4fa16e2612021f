// What the commands that keep a history share.
#pragma once

#include <string_view>
#include <vector>

#include "cli/command.h"
#include "history/run.h"

namespace varve::cli {

// TABLE..., and the tables that it names: all, if it was not given.
Option tables_option();
Result<std::vector<const config::Table*>> chosen_tables(const config::Config& config,
                                                        const Arguments& arguments);

Option plan_option();

// --region and --endpoint, for a place that an argument names.
Option region_option();
Option endpoint_option();
Result<store::Location> place_argument(const Arguments& arguments, std::string_view name);

// Lets a command go on to its other tables after a failure, and end with the gravest.
class Failures {
 public:
  void add(Error error);

  // Adds the result's error, if it has one.
  template <class T>
  bool passes(const Result<T>& result) {
    if (!result) add(result.error());
    return result.has_value();
  }

  // Reports all but the error that it returns.
  Result<Outcome> outcome(Outcome otherwise = Outcome::Done);

 private:
  std::vector<Error> errors_;
};

}  // namespace varve::cli
