#include "support/faulty_store.h"

#include "base/hash.h"

namespace varve::testing {

void Faults::arm(Fault fault, size_t at) {
  fault_ = fault;
  at_ = at;
  calls_ = 0;
  other_ = nullptr;
}

void Faults::disarm() { arm(Fault::Once, SIZE_MAX); }

void Faults::interleave(size_t at, std::function<void()> other) {
  arm(Fault::Once, at);
  other_ = std::move(other);
}

Faults::Verdict Faults::next_call(bool writes) {
  std::unique_lock lock(mutex_);
  const size_t call = calls_++;
  if (call < at_ || (other_ && call > at_)) return {};
  if (other_) {
    lock.unlock();
    other_();
    return {};
  }
  const bool first = call == at_;
  switch (fault_) {
    case Fault::Once:
      return {!first, first};
    case Fault::LostReply:
      return {true, first};
    case Fault::LastWord:
      return {first, true};
    case Fault::FullDisk:
      return {!writes, writes};
    default:
      return {false, true};
  }
}

class FaultyStore::Reader final : public store::ObjectReader {
 public:
  Reader(FaultyStore& store, Object object) : store_(store), object_(std::move(object)) {}

  [[nodiscard]] const store::ObjectInfo& info() const override { return object_.info; }

  Status read(uint64_t offset, std::span<char> into) override {
    return store_.call(false, [&]() -> Status {
      if (offset + into.size() > object_.info.size)
        return fail({ErrorKind::Conflict, "file-changed"});
      object_.bytes->copy(into.data(), into.size(), offset);
      return {};
    });
  }

 private:
  FaultyStore& store_;
  Object object_;
};

class FaultyStore::Writer final : public store::ObjectWriter {
 public:
  Writer(FaultyStore& store, std::string_view key, store::WriteMode mode)
      : store_(store), key_(key), mode_(mode) {}

  // Only the first piece counts as a call: the others would add cases that differ in nothing.
  Status write(std::string_view bytes) override {
    if (bytes_.empty()) TRY(store_.call(true, [] { return Status(); }));
    bytes_ += bytes;
    return {};
  }

  Status finish() override {
    bool written = false;
    Status status = store_.call(true, [&]() -> Status {
      if (mode_ == store::WriteMode::Create && store_.objects_.contains(key_)) {
        return fail({ErrorKind::Conflict, "exists", "the object exists"});
      }
      if (mode_ == store::WriteMode::Cache) store_.caches_.push_back(key_);
      store_.set(key_, std::move(bytes_));
      written = true;
      return {};
    });
    if (!status && written) status.error().kind = ErrorKind::Unknown;
    return status;
  }

 private:
  FaultyStore& store_;
  std::string key_;
  store::WriteMode mode_;
  std::string bytes_;
};

Status FaultyStore::call(bool writes, const std::function<Status()>& effect) {
  const Faults::Verdict verdict = faults_->next_call(writes);
  const std::lock_guard lock(mutex_);
  const Status status = verdict.happens ? effect() : Status();
  return verdict.fails ? fail(storage_error("injected", "an injected fault", "")) : status;
}

void FaultyStore::set(const std::string& key, std::string bytes) {
  store::ObjectInfo info{key, bytes.size(), random_uuid(), system_now()};
  objects_[key] = {std::make_shared<std::string>(std::move(bytes)), std::move(info)};
  removed_.erase(key);
}

std::string FaultyStore::url(std::string_view key) const { return "memory:" + std::string(key); }

Result<std::vector<store::ObjectInfo>> FaultyStore::list(std::string_view folder,
                                                         std::string_view after) {
  std::vector<store::ObjectInfo> found;
  TRY(call(false, [&] {
    for (const auto& [key, object] : objects_) {
      if (key.starts_with(folder) && key > after) found.push_back(object.info);
    }
    return Status();
  }));
  return found;
}

Result<std::unique_ptr<store::ObjectReader>> FaultyStore::open(std::string_view key) {
  std::unique_ptr<store::ObjectReader> reader;
  TRY(call(false, [&]() -> Status {
    const auto found = objects_.find(key);
    if (found == objects_.end()) {
      return fail({ErrorKind::NotFound, "storage", "no such object", "", url(key)});
    }
    reader = std::make_unique<Reader>(*this, found->second);
    return {};
  }));
  return reader;
}

Result<std::unique_ptr<store::ObjectWriter>> FaultyStore::write(std::string_view key,
                                                                store::WriteMode mode) {
  return std::make_unique<Writer>(*this, key, mode);
}

Status FaultyStore::remove(std::string_view key) {
  return call(false, [&] {
    removed_.insert(objects_.extract(std::string(key)));
    return Status();
  });
}

Status FaultyStore::purge(std::string_view folder) {
  return call(false, [&] {
    std::erase_if(removed_, [&](const auto& entry) { return entry.first.starts_with(folder); });
    return Status();
  });
}

void FaultyStore::lose_unsynced_writes() {
  objects_.merge(removed_);
  removed_.clear();
  for (const std::string& key : std::exchange(caches_, {})) {
    std::string bytes = *objects_.at(key).bytes;
    std::fill(bytes.begin() + std::ssize(bytes) / 2, bytes.end(), '\0');
    set(key, std::move(bytes));
  }
}

}  // namespace varve::testing
