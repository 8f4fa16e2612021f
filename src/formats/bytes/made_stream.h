// Streams and objects that are made out of others, for formats that hold or become another.
#pragma once

#include <memory>
#include <string>

#include "base/descriptor.h"
#include "formats/bytes/stream.h"

namespace varve::formats {

// The base of a stream whose bytes are made a piece at a time.
class MadeStream : public ByteStream {
 public:
  Result<size_t> read(std::span<char> into) final;

 protected:
  // Appends the next piece, which may be empty. It may do so along with Next::End too.
  virtual Result<Next> make(std::string& out) = 0;

 private:
  std::string made_;
  size_t given_ = 0;  // So many bytes of `made_` have been read.
  uint64_t total_ = 0;
  bool ended_ = false;
};

// Returns a stream of `head`, which was read from `rest`, and then of what `rest` still has.
std::unique_ptr<ByteStream> resume(std::string_view head, std::unique_ptr<ByteStream> rest);

// Returns a second owner of an object.
std::unique_ptr<store::ObjectReader> share(std::shared_ptr<store::ObjectReader> object);

// A file in $TMPDIR that has no name, so that nothing is left of it however the process ends.
class TemporaryObject final : public store::ObjectReader {
 public:
  static Result<std::unique_ptr<TemporaryObject>> create();
  static Result<std::unique_ptr<TemporaryObject>> of(ByteStream& stream);

  Status append(std::string_view bytes);

  [[nodiscard]] const store::ObjectInfo& info() const override { return info_; }
  Status read(uint64_t offset, std::span<char> into) override;

 private:
  Descriptor file_;
  store::ObjectInfo info_;
};

}  // namespace varve::formats
