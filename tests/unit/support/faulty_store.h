// An ObjectStore in memory that fails on request.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "store/object_store.h"

namespace varve::testing {

enum class Fault {
  Once,       // The call fails, and does nothing.
  ForGood,    // So does every call after it, which is also how a killed process looks.
  LostReply,  // The call takes effect, and then fails.
  LastWord,   // The call takes effect, and it and every call after it fail.
  FullDisk,   // From this call on, nothing can be written.
  PowerCut,   // ForGood, to be followed by lose_unsynced_writes().
};

// Counts the calls to one or more stores, and says which of them fail.
class Faults {
 public:
  struct Verdict {
    bool happens = true;
    bool fails = false;
  };

  // Call number `at`, counted from 0 and from now, meets the fault.
  void arm(Fault fault, size_t at);
  void disarm();
  Verdict next_call(bool writes);

  [[nodiscard]] bool struck() const { return calls_ > at_; }
  [[nodiscard]] size_t calls() const { return calls_; }

  // Runs once, in place of a fault, before call number `at`: another process gets its turn.
  void interleave(size_t at, std::function<void()> other);

 private:
  std::mutex mutex_;
  Fault fault_ = Fault::Once;
  size_t at_ = SIZE_MAX;
  size_t calls_ = 0;
  std::function<void()> other_;
};

class FaultyStore final : public store::ObjectStore {
 public:
  struct Object {
    std::shared_ptr<const std::string> bytes;
    store::ObjectInfo info;
  };
  using Objects = std::map<std::string, Object, std::less<>>;

  explicit FaultyStore(std::shared_ptr<Faults> faults = std::make_shared<Faults>(),
                       Objects objects = {})
      : faults_(std::move(faults)), objects_(std::move(objects)) {}

  [[nodiscard]] std::string url(std::string_view key) const override;
  Result<std::vector<store::ObjectInfo>> list(std::string_view folder,
                                              std::string_view after) override;
  Result<std::unique_ptr<store::ObjectReader>> open(std::string_view key) override;
  Result<std::unique_ptr<store::ObjectWriter>> write(std::string_view key,
                                                     store::WriteMode mode) override;
  Status remove(std::string_view key) override;
  Status purge(std::string_view folder) override;

  Faults& faults() { return *faults_; }
  Objects& objects() { return objects_; }

  // Removed objects come back unless they were purged, and caches lose their second half.
  void lose_unsynced_writes();

 private:
  class Reader;
  class Writer;

  Status call(bool writes, const std::function<Status()>& effect);
  void set(const std::string& key, std::string bytes);

  std::shared_ptr<Faults> faults_;
  std::mutex mutex_;
  Objects objects_;
  Objects removed_;
  std::vector<std::string> caches_;
};

}  // namespace varve::testing
