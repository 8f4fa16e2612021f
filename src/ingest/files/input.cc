#include "ingest/files/input.h"

#include <algorithm>
#include <cstring>

#include "formats/format.h"
#include "formats/limits.h"

namespace varve::ingest {
namespace {

using formats::Compression;

constexpr size_t kBlock = size_t{256} << 10;

}  // namespace

Result<Input> Input::open(std::unique_ptr<store::ObjectReader> object) {
  Input input;
  input.object_ = std::move(object);
  TRY(input.grow());
  const Compression named = formats::compression_of(input.object_->info().key);
  const Compression found =
      formats::compression_of("." + std::string(formats::suffix_by_content(input.window())));
  if (found == Compression::None && named == Compression::None) return input;
  input.buffer_.clear();
  input.compression_ = found != Compression::None ? found : named;
  input.stream_ = formats::open_stream(*input.object_, input.compression_);
  return input;
}

Result<Next> Input::grow() {
  const std::string_view kept = window();
  if (kept.size() > formats::kMaxRecordBytes) return fail(formats::record_too_large());
  if (begin_ != 0) std::memmove(buffer_.data(), kept.data(), kept.size());
  begin_ = 0;
  buffer_.resize(kept.size());
  if (stream_) {
    const Result<size_t> got = stream_->read({buffer_.extend(kBlock), kBlock});
    buffer_.resize(kept.size() + got.value_or(0));
    return TRY(Result<size_t>(got)) > 0 ? Next::Ready : Next::End;
  }
  const uint64_t from = offset_ + kept.size();
  const size_t size = std::min<uint64_t>(object_->read_size(), object_->info().size - from);
  if (size > 0) TRY(object_->read(from, {buffer_.extend(size), size}));
  return size > 0 ? Next::Ready : Next::End;
}

Result<bool> Input::has_at_least(size_t size) {
  while (window().size() < size) {
    if (TRY(grow()) == Next::End) return false;
  }
  return true;
}

Result<size_t> Input::find(std::string_view text, size_t from) {
  while (true) {
    const size_t found = window().find(text, from), size = window().size();
    if (found != text.npos || TRY(grow()) == Next::End) return found;
    from = std::max(from, size - std::min(size, text.size() - 1));
  }
}

bool Input::seek(uint64_t offset) {
  if (stream_ || offset > object_->info().size) return false;
  buffer_.clear();
  begin_ = 0;
  offset_ = offset;
  return true;
}

}  // namespace varve::ingest
