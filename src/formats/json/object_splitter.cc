#include "formats/json/object_splitter.h"

#include "formats/json/splitter.h"
#include "formats/text/scanner.h"

namespace varve::formats {
namespace {

class LooseObjects final : public JsonRecords {
 public:
  using JsonRecords::JsonRecords;
  Result<Next> next(Chunk& /*chunk*/) override { return Next::End; }
  [[nodiscard]] std::string checksum() const override { return {}; }
};

}  // namespace

ObjectSplitter::ObjectSplitter(bool known_utf8)
    : file_(std::make_unique<LooseObjects>(known_utf8)), splitter_(file_->splitter()) {}

Result<std::span<const Field>> ObjectSplitter::split(std::string_view text) {
  padded_.assign(text).append(kPadding, '\0');
  TRY(splitter_->split({padded_.data(), text.size()}, fields_));
  for (const Field& field : fields_.fields) {
    while (names_.size() <= field.column) names_.push_back(file_->column_name(names_.size()));
  }
  return fields_.fields;
}

}  // namespace varve::formats
