// A folder for what DuckDB spills. That is users' data, so it is under one that is this account's
// alone, and it does not stay behind.
#pragma once

#include <string>

#include "base/descriptor.h"

namespace varve::duck {

class SpillFolder {
 public:
  // Claims a new name, for whoever spills to make. It removes the folders of killed processes.
  SpillFolder();
  SpillFolder(SpillFolder&& other) noexcept
      : path_(std::exchange(other.path_, {})), lock_(std::move(other.lock_)) {}
  ~SpillFolder();

  // It is empty if there can be no such folder, and then nothing may spill.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  Descriptor lock_;
};

}  // namespace varve::duck
