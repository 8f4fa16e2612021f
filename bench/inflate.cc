// usage: bench_inflate FILE.gz...
// Decompresses the files with ISA-L, one on each core at a time, and keeps nothing.
#include <fcntl.h>
#include <isa-l/igzip_lib.h>

#include <memory>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/parallel.h"

namespace varve {
namespace {

Status inflate(const char* path) {
  const Descriptor file(open(path, O_RDONLY));
  Buffer<char> in(size_t{256} << 10), out(size_t{256} << 10);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_GZIP;
  for (uint64_t offset = 0; state->block_state != ISAL_BLOCK_FINISH;) {
    if (state->avail_in == 0) {
      const ssize_t got = file.read_at(offset, in);
      if (got < 0 || (got == 0 && state->avail_out != 0)) return fail({});
      offset += got;
      state->next_in = reinterpret_cast<uint8_t*>(in.data());
      state->avail_in = got;
    }
    state->next_out = reinterpret_cast<uint8_t*>(out.data());
    state->avail_out = out.size();
    if (isal_inflate(state.get()) < 0) return fail({});
  }
  return {};
}

}  // namespace
}  // namespace varve

int main(int count, char** words) {
  return varve::parallel_for(count - 1, [&](size_t i) { return varve::inflate(words[i + 1]); }) ? 0
                                                                                                : 1;
}
