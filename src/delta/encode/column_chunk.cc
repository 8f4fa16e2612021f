#include "delta/encode/column_chunk.h"

#include <isa-l/crc.h>
#include <lz4.h>
#include <snappy.h>

#include <algorithm>
#include <bit>

#include "delta/encode/packing.h"

namespace varve::delta {
namespace {

// A page is ended while its values are still in the processor's cache.
constexpr size_t kPageBytes = size_t{128} << 10, kPageRows = 32'768;
constexpr size_t kLongestBound = 4096;

bool is_integer(Type type) {
  return type.kind != Type::Double && (type.width() == 4 || type.width() == 8);
}

template <class T>
std::span<const T> cells_as(std::string_view cells) {
  return {reinterpret_cast<const T*>(cells.data()), cells.size() / sizeof(T)};
}

// Copies the items whose rows have a value.
template <class T>
void squeeze(const void* items, std::span<const uint8_t> present, void* into) {
  auto* out = static_cast<T*>(into);
  for (size_t row = 0; row < present.size(); ++row) {
    *out = static_cast<const T*>(items)[row];
    out += present[row];
  }
}

// Bounds are of use only if the values keep to some order, and those of text cost much to find.
bool has_order(std::span<const std::string_view> sample) {
  size_t rises = 0, falls = 0;
  for (size_t row = 1; row < sample.size(); ++row) {
    const int order = sample[row].compare(sample[row - 1]);
    rises += order > 0 ? 1 : 0;
    falls += order < 0 ? 1 : 0;
  }
  return std::min(rises, falls) * 64 <= sample.size();
}

std::string_view compress(Codec codec, std::string_view bytes, Buffer<char>& room) {
  room.resize(snappy::MaxCompressedLength(bytes.size()));  // It is more than LZ4 can need.
  size_t size = 0;
  if (codec == Codec::Snappy) {
    snappy::RawCompress(bytes.data(), bytes.size(), room.data(), &size);
  } else {
    size = LZ4_compress_default(bytes.data(), room.data(), static_cast<int>(bytes.size()),
                                static_cast<int>(room.size()));
  }
  return {room.data(), size};
}

}  // namespace

int physical_type(Type type) {
  enum { kBoolean = 0, kInt32 = 1, kInt64 = 2, kDouble = 5, kByteArray = 6, kFixedBytes = 7 };
  if (type.kind == Type::Double) return kDouble;
  switch (type.width()) {
    case 0:
      return kByteArray;
    case 1:
      return kBoolean;
    case 4:
      return kInt32;
    case 8:
      return kInt64;
    default:
      return kFixedBytes;
  }
}

void ColumnChunk::add(const Vector& vector, size_t first, size_t count) {
  const Values values = take_levels(vector, first, count);
  if (group_.rows == 0) {
    choose_encoding(values);
  } else if (group_.encoding == Indices) {
    add_indices(values);
  }
  if (group_.encoding != Indices) add_plain(values);
  group_.rows += static_cast<int64_t>(count);
  group_.nulls += static_cast<int64_t>(count - values.count);

  const bool gives_up = group_.encoding == Indices && dictionary_.is_full();
  if (gives_up || values_.size() >= kPageBytes || present_.size() >= kPageRows) end_page();
  if (gives_up) group_.encoding = Plain;
}

// Notes which rows are NULL, and returns the values of the others.
ColumnChunk::Values ColumnChunk::take_levels(const Vector& vector, size_t first, size_t count) {
  const std::span<uint8_t> present(present_.extend(count), count);
  const int16_t* __restrict const levels = &vector.present[first];
  uint8_t* __restrict const flags = present.data();
  uint16_t found = 0;
  for (size_t row = 0; row < count; ++row) found += flags[row] = static_cast<uint8_t>(levels[row]);

  const size_t width = column_.type.width();
  if (width == 0) {
    if (found == count) return {{}, {&vector.texts[first], count}, count};
    scratch_->texts.resize(count);
    squeeze<std::string_view>(&vector.texts[first], present, scratch_->texts.data());
    return {{}, {scratch_->texts.data(), found}, found};
  }
  const char* const cells = &vector.fixed[first * width];
  if (found == count) return {{cells, count * width}, {}, count};
  scratch_->cells.resize(count * width);
  const auto squeeze_cells = width == 1   ? squeeze<uint8_t>
                             : width == 4 ? squeeze<uint32_t>
                             : width == 8 ? squeeze<uint64_t>
                                          : squeeze<Int128>;
  squeeze_cells(cells, present, scratch_->cells.data());
  return {{scratch_->cells.data(), found * width}, {}, found};
}

// If it chooses a dictionary, the sample is in it already.
void ColumnChunk::choose_encoding(const Values& sample) {
  const Type type = column_.type;
  // Parquet's bounds leave NaN out, and readers then skip rows that SQL would match.
  group_.has_bounds = column_.pattern != ParquetColumn::Random && type.kind != Type::Double;
  if (column_.pattern == ParquetColumn::Unknown && type.width() != 1 && type.width() != 16) {
    add_indices(sample);
    group_.has_dictionary = sample.count > 0 && dictionary_.size() * 2 <= sample.count;
  }
  if (group_.has_dictionary) {
    group_.encoding = Indices;
    return;
  }
  dictionary_.clear();
  indices_.clear();
  group_.has_bounds &= has_order(sample.texts);
  if (column_.pattern != ParquetColumn::Random && is_integer(type)) group_.encoding = Deltas;
  if (type.width() == 0 && !repays_compression(sample.texts)) group_.encoding = SizesApart;
  group_.is_compressed = !is_integer(type) && group_.encoding != SizesApart;
}

// Compressing a text costs more than all else that is done to it. Most of what it saves on codes
// and hashes is their sizes, which an encoding saves for nothing, but which older readers lack.
bool ColumnChunk::repays_compression(std::span<const std::string_view> sample) const {
  constexpr size_t kSampleBytes = size_t{32} << 10;
  if (codec_ == Codec::Snappy) return true;
  Buffer<char>& plain = scratch_->body;
  plain.clear();
  size_t count = 0;
  for (; count < sample.size() && plain.size() < kSampleBytes; ++count) {
    plain.append(bytes_of(static_cast<uint32_t>(sample[count].size())));
    plain.append(sample[count]);
  }
  const size_t text_bytes = plain.size() - count * sizeof(uint32_t);
  return plain.size() < kSampleBytes / 4 ||
         compress(codec_, plain.bytes(), scratch_->compressed).size() * 4 <= text_bytes * 3;
}

void ColumnChunk::add_indices(const Values& values) {
  if (column_.type.width() == 0) return dictionary_.add(values.texts, indices_);
  dictionary_.add(values.cells, column_.type.width(), indices_);
}

void ColumnChunk::add_plain(const Values& values) {
  if (group_.has_bounds && values.count > 0) widen_bounds(values);
  values_.append(values.cells);
  // Wide decimals are big-endian.
  for (size_t i = 0; column_.type.width() == 16 && i < values.count; ++i)
    std::reverse(values_.end() - 16 * (i + 1), values_.end() - 16 * i);

  const size_t prefix = group_.encoding == SizesApart ? 0 : sizeof(int32_t);
  int32_t* const sizes = sizes_.extend(values.texts.size());
  size_t bytes = 0;
  for (size_t i = 0; i < values.texts.size(); ++i)
    bytes += prefix + (sizes[i] = static_cast<int32_t>(values.texts[i].size()));
  values_.reserve(values_.size() + bytes + sizeof(int32_t));
  char* out = values_.extend(bytes);
  for (size_t i = 0; i < values.texts.size(); out += prefix + values.texts[i++].size()) {
    std::memcpy(out, &sizes[i], sizeof(int32_t));
    copy_cell(values.texts[i], out + prefix);
  }
}

void ColumnChunk::widen_bounds(const Values& values) {
  const auto widen = [&]<class T>(std::span<const T> cells) {
    T least = cells[0], greatest = cells[0];
    for (const T cell : cells) {
      least = std::min(least, cell);
      greatest = std::max(greatest, cell);
    }
    for (const T& bound : {least, greatest}) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        widen_bounds(bound);
      } else {
        widen_bounds(bytes_of(bound));
      }
    }
  };
  switch (column_.type.width()) {
    case 0:
      return widen(values.texts);
    case 1:
      return widen(cells_as<int8_t>(values.cells));
    case 4:
      return widen(cells_as<int32_t>(values.cells));
    case 8:
      return widen(cells_as<int64_t>(values.cells));
    default:
      return widen(cells_as<Int128>(values.cells));
  }
}

void ColumnChunk::widen_bounds(std::string_view cell) {
  if (!group_.least || compare_cells(column_.type, cell, *group_.least) < 0) group_.least = cell;
  if (!group_.greatest || compare_cells(column_.type, cell, *group_.greatest) > 0)
    group_.greatest = cell;
}

void ColumnChunk::end_page() {
  if (present_.empty()) return;
  Buffer<char>& body = scratch_->body;
  body.clear();
  if (!column_.required) {
    body.extend(sizeof(uint32_t));
    pack_runs(present_, body);
    const auto size = static_cast<uint32_t>(body.size() - sizeof(uint32_t));
    std::memcpy(body.data(), &size, sizeof size);
  }
  const size_t width = column_.type.width();
  if (group_.encoding == Indices) {
    const int bits = std::bit_width((dictionary_.size() - 1) | 1);
    body.push_back(static_cast<char>(bits));
    pack_runs(indices_, bits, body);
  } else if (group_.encoding == Deltas && width == 4) {
    pack_deltas(cells_as<int32_t>(values_.bytes()), body);
  } else if (group_.encoding == Deltas) {
    pack_deltas(cells_as<int64_t>(values_.bytes()), body);
  } else if (width == 1) {
    pack_flags(cells_as<uint8_t>(values_.bytes()), body);
  } else {
    if (group_.encoding == SizesApart) pack_deltas(sizes_, body);
    body.append(values_);
  }
  append_page(body.bytes(), present_.size(), /*is_dictionary=*/false, pages_);
  present_.clear();
  indices_.clear();
  sizes_.clear();
  values_.clear();
}

void ColumnChunk::append_page(std::string_view body, size_t count, bool is_dictionary,
                              Buffer<char>& out) {
  const std::string_view stored =
      group_.is_compressed ? compress(codec_, body, scratch_->compressed) : body;
  const size_t before = out.size();
  {
    ThriftStruct header(out);
    header.int32(1, is_dictionary ? 2 : 0);
    header.int32(2, std::ssize(body));
    header.int32(3, std::ssize(stored));
    header.int32(4, crc32_gzip_refl(0, cells_as<uint8_t>(stored).data(), stored.size()));
    ThriftStruct page = header.nested(is_dictionary ? 7 : 5);
    page.int32(1, static_cast<int64_t>(count));
    page.int32(2, is_dictionary ? Plain : group_.encoding);
    for (int levels = 3; levels <= 4 && !is_dictionary; ++levels) page.int32(levels, Runs);
  }
  group_.plain_bytes += static_cast<int64_t>(out.size() - before + body.size());
  out.append(stored);
}

std::array<std::string_view, 2> ColumnChunk::finish() {
  end_page();
  if (group_.has_dictionary)
    append_page(dictionary_.page(), dictionary_.size(), /*is_dictionary=*/true, dictionary_page_);
  for (size_t i = 0; i < dictionary_.size() && group_.has_bounds; ++i)
    widen_bounds(dictionary_.cell(i));
  return {dictionary_page_.bytes(), pages_.bytes()};
}

void ColumnChunk::describe(int64_t offset, ThriftStruct& metadata) const {
  enum { kUncompressed = 0, kSnappy = 1, kLz4Raw = 7 };
  metadata.int32(1, physical_type(column_.type));
  Buffer<char>& encodings = metadata.list(2, ThriftStruct::Int32, group_.has_dictionary ? 3 : 2);
  append_zigzag(group_.has_dictionary ? Plain : group_.encoding, encodings);
  append_zigzag(Runs, encodings);
  if (group_.has_dictionary) append_zigzag(Indices, encodings);
  ThriftStruct::append_binary(column_.name, metadata.list(3, ThriftStruct::Binary, 1));
  metadata.int32(4, !group_.is_compressed  ? kUncompressed
                    : codec_ == Codec::Lz4 ? kLz4Raw
                                           : kSnappy);
  metadata.int64(5, group_.rows);
  metadata.int64(6, group_.plain_bytes);
  metadata.int64(7, std::ssize(dictionary_page_) + std::ssize(pages_));
  metadata.int64(9, offset + std::ssize(dictionary_page_));
  if (group_.has_dictionary) metadata.int64(11, offset);

  ThriftStruct statistics = metadata.nested(12);
  statistics.int64(3, group_.nulls);
  if (!group_.least || !group_.greatest ||
      std::max(group_.least->size(), group_.greatest->size()) > kLongestBound)
    return;
  for (int id = 5; std::string bound : {*group_.greatest, *group_.least}) {
    if (column_.type.width() == 16) std::ranges::reverse(bound);
    statistics.binary(id++, bound);
  }
}

void ColumnChunk::reset() {
  group_ = {};
  dictionary_.clear();
  dictionary_page_.clear();
  pages_.clear();
}

}  // namespace varve::delta
