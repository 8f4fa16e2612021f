// Creating many objects at once. On a disk, syncing them together costs far less than one by one.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "store/object_store.h"

namespace varve::store {

// Each object appears whole or not at all, and is as durable as one written with WriteMode::Create.
class WriteGroup {
 public:
  // `count` is about how many objects are to come. The store must outlive the group.
  WriteGroup(ObjectStore& store, size_t count);

  // Returns how many writers may be open at once.
  [[nodiscard]] size_t capacity() const { return capacity_; }

  // Starts an object. It is safe to call from several threads. Do not call the writer's finish().
  Result<std::unique_ptr<ObjectWriter>> write(std::string_view key);

  // Finishes the writers, and returns what each one's finish() would have.
  std::vector<Status> finish(std::span<ObjectWriter* const> writers);

 private:
  ObjectStore& store_;
  bool syncs_together_;
  size_t capacity_;
};

}  // namespace varve::store
