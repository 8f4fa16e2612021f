// Presents an object to Arrow as a file. Include it only within this folder, as Arrow's headers are
// slow to compile.
#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "formats/bytes/stream.h"
#include "formats/parquet/expansion.h"

namespace varve::formats {

// Arrow would reduce a storage failure to text, so this class keeps the original Error.
class ParquetInput final : public arrow::io::RandomAccessFile {
 public:
  explicit ParquetInput(std::unique_ptr<store::ObjectReader> object)
      : object_(std::move(object)), size_(static_cast<int64_t>(object_->info().size)) {}

  // Parquet is read out of order, so a file that was compressed whole, or is in a zip, is held in
  // memory.
  Status unpack(const std::unique_ptr<ByteStream>& stream) {
    for (size_t got = Checksum::kBlock; got == Checksum::kBlock;) {
      got = TRY(stream->read({unpacked_.extend(Checksum::kBlock), Checksum::kBlock}));
      unpacked_.resize(unpacked_.size() - Checksum::kBlock + got);
    }
    size_ = static_cast<int64_t>(unpacked_.size());
    return {};
  }

  bool has_magic(bool at_end) {
    constexpr std::string_view kMagic = "PAR1";
    std::string bytes(kMagic.size(), '\0');
    return ReadAt(at_end ? size_ - std::ssize(bytes) : 0, std::ssize(bytes), bytes.data()).ok() &&
           bytes == kMagic;
  }

  // Returns the error to report once Arrow has failed: the storage failure or the limit that was
  // behind it, or else `otherwise`.
  Error blame(Error otherwise) {
    const std::scoped_lock lock(mutex_);
    return failure_.value_or(expansion_.status().error_or(std::move(otherwise)));
  }

  Expansion& expansion() { return expansion_; }

  store::ObjectReader& object() { return *object_; }

  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, void* out) override {
    if (offset < 0 || offset > size_ || size < 0)
      return arrow::Status::IOError("a part lies outside the file");
    const std::span into(static_cast<char*>(out), std::min(size, size_ - offset));
    if (!unpacked_.empty() || into.empty()) {
      std::copy_n(unpacked_.data() + (into.empty() ? 0 : offset), into.size(), into.data());
    } else if (auto status = object_->read(offset, into); !status) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::move(status).error();
      return arrow::Status::IOError("storage failed");
    }
    return std::ssize(into);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(std::min(size, size_)));
    ARROW_ASSIGN_OR_RAISE(const int64_t got,
                          ReadAt(offset, buffer->size(), buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(got));
    return buffer;
  }

  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  // The Parquet reader only uses ReadAt, so the calls that need a position all fail.
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return no_position(); }
  arrow::Status Seek(int64_t /*offset*/) override { return no_position(); }
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return no_position(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*size*/) override {
    return no_position();
  }

 private:
  static arrow::Status no_position() { return arrow::Status::NotImplemented("use ReadAt"); }

  std::unique_ptr<store::ObjectReader> object_;
  int64_t size_;
  Expansion expansion_{object_->info().size};
  Buffer<char> unpacked_;
  std::mutex mutex_;
  std::optional<Error> failure_;
};

}  // namespace varve::formats
