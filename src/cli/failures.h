// Lets a command go on to its other tables after a failure, and end with the gravest.
#pragma once

#include <vector>

#include "cli/command.h"

namespace varve::cli {

class Failures {
 public:
  void add(Error error) { errors_.push_back(std::move(error)); }

  // Adds the result's error if it has one, and tells whether it had none.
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
