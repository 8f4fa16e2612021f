#include "base/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <thread>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/text.h"
#include "base/time.h"

namespace varve {
namespace {

// Blocks of this size and more are mapped. Faulting in small pages costs more than filling them.
constexpr size_t kHugePage = size_t{2} << 20;

// Freed blocks are kept for reuse up to this, as the system must zero each page that it hands out.
constexpr size_t kMostSpare = size_t{48} << 20;

std::string spill_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

Descriptor spill_file() {
  std::string name = spill_folder() + "/varve-spill-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file) unlink(name.c_str());
  return file;
}

size_t resident_bytes(const Descriptor& statm) {
  std::array<char, 128> text{};
  if (statm.read_at(0, text) <= 0) return 0;
  return parse_integer(split({text.data(), text.size()}, ' ')[1]).value_or(0) * getpagesize();
}

// The allocator of large blocks. As with malloc, a process has one.
class Mappings {
 public:
  static Mappings& instance() {
    static auto* const mappings = new Mappings;  // It outlives every Buffer, static ones too.
    return *mappings;
  }

  void add_limit(size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (!statm_) statm_ = Descriptor(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
    limits_.insert(bytes);
    limit_ = *limits_.begin();
    for (const auto& [size, block] : std::exchange(spare_, {})) munmap(block, size);
    in_memory_ -= std::exchange(spare_bytes_, 0);
  }

  void remove_limit(size_t bytes) {
    const std::lock_guard lock(mutex_);
    limits_.erase(limits_.find(bytes));
    limit_ = limits_.empty() ? 0 : *limits_.begin();
  }

  void keep_to_limit() {
    if (limit_ == 0) return;
    const std::lock_guard lock(mutex_);
    if (limit_ == 0 || resident_bytes(statm_) < limit_ - limit_ / 8) return;
    for (const auto& [block, size] : spilled_) madvise(block, size, MADV_DONTNEED);
  }

  // `block` must be null, or a block that this class allocated.
  void* remap(void* block, size_t held, size_t used, size_t& wanted) {
    std::unique_lock lock(mutex_);
    const auto spare = block == nullptr ? spare_.lower_bound(wanted) : spare_.end();
    if (spare != spare_.end() && spare->first <= 2 * wanted) {
      spare_bytes_ -= wanted = spare->first;
      return spare_.extract(spare).mapped();
    }
    const bool in_memory = block != nullptr && !spilled_.contains(block);
    const size_t growth = wanted - (in_memory ? held : 0);
    const bool spills = limit_ != 0 && in_memory_ + growth > limit_ / 4;
    void* grown = spills      ? map_file(wanted)
                  : in_memory ? mremap(block, held, wanted, MREMAP_MAYMOVE)
                              : mmap(nullptr, wanted, kAccess, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED) throw std::bad_alloc();
    madvise(grown, wanted, MADV_HUGEPAGE);
    if (spills) spilled_[grown] = wanted;
    if (!spills) in_memory_ += growth;
    lock.unlock();

    if (block != nullptr && (spills || !in_memory)) {
      std::memcpy(grown, block, used);
      unmap(block, held);
    }
    return grown;
  }

  void unmap(void* block, size_t held) {
    {
      const std::lock_guard lock(mutex_);
      if (limit_ == 0 && !spilled_.contains(block) && spare_bytes_ + held <= kMostSpare) {
        spare_bytes_ += held;
        return void(spare_.emplace(held, block));
      }
      if (spilled_.erase(block) == 0) in_memory_ -= held;
    }
    munmap(block, held);
  }

 private:
  static constexpr int kAccess = PROT_READ | PROT_WRITE;

  // The space is taken now: a full disk found through a mapping would kill the process.
  static void* map_file(size_t size) {
    const Descriptor file = spill_file();
    if (!file || posix_fallocate(file.get(), 0, static_cast<off_t>(size)) != 0) return MAP_FAILED;
    return mmap(nullptr, size, kAccess, MAP_SHARED, file.get(), 0);
  }

  std::mutex mutex_;
  Descriptor statm_;
  std::multiset<size_t> limits_;
  std::atomic<size_t> limit_ = 0;  // It is the lowest of `limits_`, or 0.
  size_t in_memory_ = 0;
  std::map<void*, size_t> spilled_;
  std::multimap<size_t, void*> spare_;  // The keys are the blocks' sizes.
  size_t spare_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<MemoryLimit>> MemoryLimit::impose(size_t bytes) {
  if (bytes == 0) return nullptr;
  if (!spill_file()) {
    return fail(usage_error("no-spill-folder", "cannot write to " + in_quotes(spill_folder()),
                            "set TMPDIR to a folder on a disk with room"));
  }
  return std::unique_ptr<MemoryLimit>(new MemoryLimit(bytes));
}

MemoryLimit::MemoryLimit(size_t bytes)
    : bytes_(bytes), watcher_([](const std::stop_token& stop) {
        for (; !stop.stop_requested(); sleep_for(2 * kMillisecond)) keep_to_memory_limit();
      }) {
  Mappings::instance().add_limit(bytes);
}

MemoryLimit::~MemoryLimit() { Mappings::instance().remove_limit(bytes_); }

void keep_to_memory_limit() { Mappings::instance().keep_to_limit(); }

void* grow_block(void* block, size_t held, size_t used, size_t& wanted) {
  if (wanted < kHugePage) {
    void* grown = std::realloc(block, wanted);
    if (grown == nullptr) throw std::bad_alloc();
    return grown;
  }
  wanted = (wanted + kHugePage - 1) / kHugePage * kHugePage;
  if (held >= kHugePage) return Mappings::instance().remap(block, held, used, wanted);
  void* grown = Mappings::instance().remap(nullptr, 0, 0, wanted);
  if (block != nullptr) std::memcpy(grown, block, used);
  std::free(block);
  return grown;
}

void free_block(void* block, size_t held) {
  if (held >= kHugePage) {
    Mappings::instance().unmap(block, held);
  } else {
    std::free(block);
  }
}

}  // namespace varve
