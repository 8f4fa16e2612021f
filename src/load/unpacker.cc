#include "load/unpacker.h"

#include <algorithm>

#include "base/parallel.h"
#include "formats/format.h"
#include "table/raw_files.h"

namespace varve::load {
namespace {

constexpr uint64_t kLeastStored = uint64_t{256} << 10;  // A smaller file does not repay a thread.
constexpr size_t kMostAhead = size_t{128} << 20;        // It applies to each file's text.
constexpr size_t kMostFiles = 8;

bool is_worth_starting(const Part& part) {
  const auto type = formats::file_type(part.name.suffix);
  return type && type->format->is_text && type->compression != formats::Compression::None &&
         part.size >= kLeastStored;
}

}  // namespace

void Unpacker::expect(std::span<const Delivery> deliveries, bool loaded_too) {
  for (const Delivery& delivery : deliveries) {
    for (const Part& part : delivery.parts) {
      if (!delivery.withdrawn && (loaded_too || !part.loaded) && is_worth_starting(part))
        expected_.push_back(&part);
    }
  }
}

Result<Unpacker::Opened> Unpacker::open(const Part& part) {
  if (!is_worth_starting(part) || !std::ranges::contains(expected_, part.file, &Part::file))
    return Opened{TRY(open_part(lake_, part))};

  // Those that were passed over belong to a delivery that was refused.
  for (; expected_.front()->file != part.file; expected_.pop_front()) {
    if (!started_.empty()) started_.pop_front();
  }
  while (started_.size() < std::min({expected_.size(), core_count(), kMostFiles})) {
    const Part& next = *expected_[started_.size()];
    started_.push_back(open_part(lake_, next).transform([&](auto object) {
      auto text = formats::open_stream(*object, formats::compression_of(next.name.suffix));
      return Opened{std::move(object), formats::read_ahead(std::move(text), kMostAhead)};
    }));
  }
  Result<Opened> opened = std::move(started_.front());
  started_.pop_front();
  expected_.pop_front();
  return opened;
}

Result<std::unique_ptr<store::ObjectReader>> open_part(store::ObjectStore& lake, const Part& part) {
  if (part.in_lake || part.archive.empty()) return lake.open(part.file);
  return table::open_archived_file(part.archive, part.file);
}

}  // namespace varve::load
