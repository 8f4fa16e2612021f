#include "formats/parquet/pages.h"

#include <parquet/column_page.h>
#include <parquet/exception.h>

#include "formats/bytes/snappy.h"

namespace varve::formats {
namespace {

// Takes pages from a reader that was told that they are not compressed, and unpacks them.
class SnappyPages final : public parquet::PageReader {
 public:
  explicit SnappyPages(std::unique_ptr<parquet::PageReader> stored) : stored_(std::move(stored)) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = stored_->NextPage();
    if (!page) return page;
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      const auto& own = static_cast<const parquet::DictionaryPage&>(*page);
      return std::make_shared<parquet::DictionaryPage>(unpack(own, 0), own.num_values(),
                                                       own.encoding());
    }
    if (page->type() == parquet::PageType::DATA_PAGE) {
      const auto& own = static_cast<const parquet::DataPageV1&>(*page);
      return std::make_shared<parquet::DataPageV1>(
          unpack(own, 0), own.num_values(), own.encoding(), own.definition_level_encoding(),
          own.repetition_level_encoding(), own.uncompressed_size());
    }
    // The second version of a page keeps its levels outside the compressed part.
    const auto& own = static_cast<const parquet::DataPageV2&>(*page);
    const int32_t definitions = own.definition_levels_byte_length(),
                  repetitions = own.repetition_levels_byte_length();
    if (!own.is_compressed()) return page;
    return std::make_shared<parquet::DataPageV2>(
        unpack(own, int64_t{definitions} + repetitions), own.num_values(), own.num_nulls(),
        own.num_rows(), own.encoding(), definitions, repetitions, own.uncompressed_size());
  }

  void set_max_page_header_size(uint32_t size) override { stored_->set_max_page_header_size(size); }

 private:
  // The result is valid until the next page is asked for, as the library's own are.
  std::shared_ptr<arrow::Buffer> unpack(const parquet::Page& page, int64_t plain_bytes) {
    const std::string_view bytes(*page.buffer());
    bytes_.clear();
    bytes_.append(bytes.substr(0, plain_bytes));
    const std::string_view packed = bytes.substr(plain_bytes);
    if (!packed.empty() && !append_unsnapped(packed, bytes_))
      throw parquet::ParquetException("a page is not sound Snappy");
    if (page.type() != parquet::PageType::DICTIONARY_PAGE &&
        static_cast<const parquet::DataPage&>(page).uncompressed_size() != std::ssize(bytes_))
      throw parquet::ParquetException("a page does not have the size that it declares");
    return std::make_shared<arrow::Buffer>(bytes_.bytes());
  }

  std::unique_ptr<parquet::PageReader> stored_;
  Buffer<char> bytes_;
};

}  // namespace

std::shared_ptr<parquet::ColumnReader> open_column(parquet::RowGroupReader& group, int column,
                                                   const std::shared_ptr<ParquetInput>& input,
                                                   const parquet::ApplicationVersion& writer) {
  const auto chunk = group.metadata()->ColumnChunk(column);
  // The library mends the faults of some old writers, so it keeps their files.
  if (chunk->compression() != parquet::Compression::SNAPPY || chunk->crypto_metadata() ||
      writer.VersionLt(parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION()) ||
      writer.VersionLt(parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION()))
    return group.Column(column);

  const int64_t dictionary = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
  const int64_t data = chunk->data_page_offset();
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  auto stream = properties.GetStream(input, dictionary > 0 ? std::min(dictionary, data) : data,
                                     chunk->total_compressed_size());
  return parquet::ColumnReader::Make(
      group.metadata()->schema()->Column(column),
      std::make_unique<SnappyPages>(parquet::PageReader::Open(
          std::move(stream), chunk->num_values(), parquet::Compression::UNCOMPRESSED, properties)));
}

}  // namespace varve::formats
