#include "base/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace varve {
namespace {

// Blocks of this size and more are mapped. Faulting in small pages costs more than filling them.
constexpr size_t kHugePage = size_t{2} << 20;

}  // namespace

void* grow_block(void* block, size_t held, size_t used, size_t& wanted) {
  if (wanted < kHugePage) {
    void* grown = std::realloc(block, wanted);
    if (grown == nullptr) throw std::bad_alloc();
    return grown;
  }
  wanted = (wanted + kHugePage - 1) / kHugePage * kHugePage;
  const bool mapped = held >= kHugePage;
  void* grown =
      mapped ? mremap(block, held, wanted, MREMAP_MAYMOVE)
             : mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  madvise(grown, wanted, MADV_HUGEPAGE);
  if (!mapped && block != nullptr) {
    std::memcpy(grown, block, used);
    std::free(block);
  }
  return grown;
}

void free_block(void* block, size_t held) {
  if (held >= kHugePage) {
    munmap(block, held);
  } else {
    std::free(block);
  }
}

}  // namespace varve
