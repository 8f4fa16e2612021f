// usage: bench_floor FILE...
// The least that a load of CSV snapshots can do: read, split, fingerprint, and look each record up
// among the day before's. Nothing is parsed or written. Prints how many records were new.
#include <fmt/format.h>

#include <mutex>

#include "base/parallel.h"
#include "formats/format.h"
#include "load/index.h"
#include "store/local_store.h"

namespace varve {
namespace {

using load::KeyIndex;
using load::ParsedRow;

// With nothing parsed there are no keys, so a new record's fingerprint stands for its key too.
Result<size_t> take_day(const std::string& path, KeyIndex& index) {
  const formats::ReadOptions options;
  auto object = TRY(store::open_local_store(path.starts_with('/') ? "" : ".")->open(path));
  const auto file =
      TRY(formats::open_records(std::move(object), *formats::file_type("csv"), options));
  Buffer<Hash128> fresh;
  std::mutex mutex;
  TRY(parallel_for(core_count(), [&](size_t) -> Status {
    formats::Chunk chunk;
    Bits unseen = index.rows();
    Buffer<Hash128> fingerprints;
    Buffer<uint32_t> misses;
    while (TRY(file->next(chunk)) == Next::Ready) {
      fingerprints.resize(chunk.spans.size());
      fingerprint_each(chunk.bytes.data(), chunk.spans, {}, fingerprints.data());
      misses.clear();
      index.probe(fingerprints, unseen, misses);
      const std::lock_guard lock(mutex);
      for (const uint32_t i : misses) fresh.push_back(fingerprints[i]);
    }
    return {};
  }));

  Buffer<load::ParsedRow> drafts(fresh.size());
  Buffer<const load::ParsedRow*> pointers;
  for (size_t i = 0; i < fresh.size(); ++i) {
    drafts[i] = {.fingerprint = fresh[i]};
    pointers.push_back(&drafts[i]);
  }
  Buffer<uint64_t> former;
  index.learn(index.slots_of(fresh), pointers, former);
  return fresh.size();
}

}  // namespace
}  // namespace varve

int main(int count, char** words) {
  varve::load::KeyIndex index;
  size_t total = 0;
  for (int i = 1; i < count; ++i) {
    const auto fresh = varve::take_day(words[i], index);
    if (!fresh) {
      fmt::println(stderr, "{}", fresh.error().text());
      return 1;
    }
    total += *fresh;
  }
  fmt::println("{}", total);
}
