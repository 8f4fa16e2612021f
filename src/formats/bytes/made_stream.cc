#include "formats/bytes/made_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "formats/limits.h"

namespace varve::formats {
namespace {

class Resumed final : public ByteStream {
 public:
  Resumed(std::string_view head, std::unique_ptr<ByteStream> rest)
      : head_(head), rest_(std::move(rest)) {}

  Result<size_t> read(std::span<char> into) override {
    const size_t size = head_.copy(into.data(), into.size(), given_);
    given_ += size;
    return size + TRY(rest_->read(into.subspan(size)));
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return rest_->stored_bytes(); }
  [[nodiscard]] std::string checksum() const override { return rest_->checksum(); }

 private:
  std::string head_;
  size_t given_ = 0;
  std::unique_ptr<ByteStream> rest_;
};

class SharedObject final : public store::ObjectReader {
 public:
  explicit SharedObject(std::shared_ptr<ObjectReader> object) : object_(std::move(object)) {}

  [[nodiscard]] const store::ObjectInfo& info() const override { return object_->info(); }
  [[nodiscard]] size_t read_size() const override { return object_->read_size(); }
  Status read(uint64_t offset, std::span<char> into) override {
    return object_->read(offset, into);
  }

 private:
  std::shared_ptr<ObjectReader> object_;
};

Error no_temporary_file() {
  return storage_error("io",
                       "cannot use a temporary file: " + std::generic_category().message(errno),
                       "set TMPDIR to a folder that has room");
}

}  // namespace

Result<size_t> MadeStream::read(std::span<char> into) {
  size_t size = 0;
  for (;;) {
    const size_t copied = made_.copy(into.data() + size, into.size() - size, given_);
    given_ += copied;
    size += copied;
    if (size == into.size() || ended_) return size;
    made_.clear();
    given_ = 0;
    ended_ = TRY(make(made_)) == Next::End;
    TRY(check_expansion(total_ += made_.size(), stored_bytes()));
  }
}

std::unique_ptr<ByteStream> resume(std::string_view head, std::unique_ptr<ByteStream> rest) {
  return std::make_unique<Resumed>(head, std::move(rest));
}

std::unique_ptr<store::ObjectReader> share(std::shared_ptr<store::ObjectReader> object) {
  return std::make_unique<SharedObject>(std::move(object));
}

Result<std::unique_ptr<TemporaryObject>> TemporaryObject::create() {
  std::error_code unknown;
  std::string path = std::filesystem::temp_directory_path(unknown) / "varve-XXXXXX";
  if (unknown) errno = unknown.value();
  auto object = std::make_unique<TemporaryObject>();
  if (!unknown) object->file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!object->file_ || unlink(path.c_str()) != 0) return fail(no_temporary_file());
  return object;
}

Result<std::unique_ptr<TemporaryObject>> TemporaryObject::of(ByteStream& stream) {
  auto object = TRY(create());
  for (Buffer<char> block(Checksum::kBlock); block.size() == Checksum::kBlock;) {
    block.truncate(TRY(stream.read(block)));
    TRY(object->append(block.bytes()));
  }
  return object;
}

Status TemporaryObject::append(std::string_view bytes) {
  info_.size += bytes.size();
  return file_.write_all(bytes) ? Status() : fail(no_temporary_file());
}

Status TemporaryObject::read(uint64_t offset, std::span<char> into) {
  return file_.read_at(offset, into) == std::ssize(into) ? Status() : fail(no_temporary_file());
}

}  // namespace varve::formats
