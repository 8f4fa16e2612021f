#include "worker/shared_rows.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <random>
#include <system_error>

#include "base/memory.h"
#include "duck/packing.h"

namespace varve::worker {
namespace {

constexpr uint64_t kMostInMemory = uint64_t{256} << 20;

// A scan reads past the end of a short text.
constexpr size_t kSlack = duck::Packer::kAlignment;

std::unexpected<Error> no_room() {
  return fail(storage_error(
      "query-storage", "cannot copy the table's rows: " + std::generic_category().message(errno),
      "run the query again; the server's TMPDIR needs room for a large table"));
}

int64_t new_id() {
  thread_local std::mt19937_64 random(std::random_device{}());
  return static_cast<int64_t>(random() >> 1);
}

}  // namespace

SharedRows::SharedRows(std::vector<duck::Field> fields)
    : id_(new_id()), fields_(std::move(fields)), file_(memfd_create("varve-rows", MFD_CLOEXEC)) {}

SharedRows::~SharedRows() { std::ignore = ftruncate(file_.get(), 0); }

Status SharedRows::write(std::string_view bytes) {
  if (bytes_ <= kMostInMemory && bytes_ + bytes.size() > kMostInMemory) {
    Descriptor on_disk = spill_file();
    for (off_t done = 0; std::cmp_less(done, bytes_);) {
      if (sendfile(on_disk.get(), file_.get(), &done, bytes_) <= 0) return no_room();
    }
    file_ = std::move(on_disk);
  }
  bytes_ += bytes.size();
  return file_.write_all(bytes) ? Status() : no_room();
}

Result<std::shared_ptr<const SharedRows>> SharedRows::copy(duck::Rows& rows,
                                                           const Deadline& deadline) {
  std::shared_ptr<SharedRows> shared(new SharedRows(rows.fields()));
  duck::Packer out;
  while (const std::optional<duck::Batch> batch = TRY(rows.next())) {
    TRY(deadline.check());
    out.bytes.clear();
    if (batch->size() > 0) out.batch(*batch);
    TRY(shared->write(out.bytes));
  }
  // An interrupted stream can look like one that has ended.
  TRY(deadline.check());
  TRY(shared->write(std::string(kSlack, '\0')));
  return shared;
}

std::string SharedRows::sql() const { return fmt::format("FROM {}({})", kRowsFunction, id_); }

std::string SharedRows::description() const {
  duck::Packer out;
  out.number(id_);
  out.number(bytes_);
  out.fields(fields_);
  return std::move(out.bytes);
}

Descriptor SharedRows::reopen() const {
  const std::string path = fmt::format("/proc/self/fd/{}", file_.get());
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Result<std::pair<int64_t, std::shared_ptr<duck::BatchTable>>> SharedRows::map(
    std::string_view description, const Descriptor& file) {
  duck::Unpacker head(description);
  const auto id = static_cast<int64_t>(head.number());
  const uint64_t size = head.number();
  const auto table = std::make_shared<duck::BatchTable>(head.fields());
  void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return no_room();
  const std::shared_ptr<const void> mapping(start, [size](void* at) { munmap(at, size); });
  duck::Unpacker in({static_cast<const char*>(start), size - kSlack});
  while (in.is_sound() && !in.at_end()) table->batches.push_back(in.batch(table->fields, mapping));
  if (!in.is_sound()) return no_room();
  return std::pair(id, table);
}

}  // namespace varve::worker
