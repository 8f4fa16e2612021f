#include "duck/packing.h"

#include <arrow/c/abi.h>

#include "duck/schema.h"

namespace varve::duck {
namespace {

constexpr int kDeepestType = 200;
constexpr uint64_t kLongestArray = uint64_t{1} << 32;

// How Arrow lays an array out, after the bits that say which values are not NULL.
enum class Layout { None, Bits, Fixed, Bytes, Items, Members, Union };

Layout layout_of(const Field& field) {
  const std::string_view format = field.format;
  if (format == "n") return Layout::None;
  if (format == "b") return Layout::Bits;
  if (format == "u" || format == "U" || format == "z" || format == "Z") return Layout::Bytes;
  if (format.starts_with("+us")) return Layout::Union;
  if (format.starts_with("+s") || format.starts_with("+w:")) return Layout::Members;
  return format.starts_with('+') ? Layout::Items : Layout::Fixed;
}

bool has_validity(Layout layout) { return layout != Layout::None && layout != Layout::Union; }

// Returns the size of the buffer that follows those bits.
uint64_t main_size(const Field& field, Layout layout, uint64_t rows) {
  if (layout == Layout::Bits) return (rows + 7) / 8;
  if (layout == Layout::Union) return rows;
  return (layout == Layout::Fixed ? rows : rows + 1) * field.width;
}

uint64_t unsigned_at(const void* values, int width, uint64_t i) {
  uint64_t value = 0;
  std::memcpy(&value, static_cast<const char*>(values) + i * width, width);
  return value;
}

template <class Offset>
bool offsets_rise_to(const void* offsets, uint64_t rows, uint64_t most) {
  const auto* const at = static_cast<const Offset*>(offsets);
  bool rises = at[0] >= 0 && std::cmp_less_equal(at[rows], most);
  for (uint64_t i = 0; i < rows; ++i) rises &= at[i] <= at[i + 1];
  return rises;
}

size_t padding_after(size_t size) { return -size % Packer::kAlignment; }

}  // namespace

void Packer::text(std::string_view value) {
  number(value.size());
  bytes += value;
}

void Packer::fields(const std::vector<Field>& all) {
  list(all, [this](const Field& field) {
    for (const std::string* part : {&field.name, &field.format, &field.metadata}) text(*part);
    fields(field.children);
  });
}

void Packer::buffer(const void* start, size_t size) {
  number(size);
  bytes.append(padding_after(bytes.size()), '\0');
  if (size > 0) bytes.append(static_cast<const char*>(start), size);
}

// DuckDB's arrays and InMemoryTable's all start at their first value.
void Packer::array(const Field& field, const ArrowArray& values) {
  const Layout layout = layout_of(field);
  const uint64_t rows = values.length;
  number(rows);
  if (has_validity(layout)) {
    const bool has_nulls = values.null_count != 0 && values.buffers[0] != nullptr;
    buffer(values.buffers[0], has_nulls ? (rows + 7) / 8 : 0);
  }
  if (layout != Layout::None && layout != Layout::Members) {
    static constexpr uint64_t kNoOffsets = 0;
    const void* main = rows == 0 ? &kNoOffsets : values.buffers[has_validity(layout) ? 1 : 0];
    buffer(main, main_size(field, layout, rows));
    if (layout == Layout::Bytes) buffer(values.buffers[2], unsigned_at(main, field.width, rows));
  }
  for (size_t i = 0; i < field.children.size(); ++i)
    array(field.children[i], layout == Layout::Fixed ? *values.dictionary : *values.children[i]);
}

void Packer::batch(const Batch& rows) {
  number(rows.size());
  for (size_t i = 0; i < rows.fields().size(); ++i)
    array(rows.fields()[i], *rows.array().children[i]);
  buffer(nullptr, 0);
}

struct Unpacker::Node {
  ArrowArray array{};
  std::vector<const void*> buffers;
  std::vector<Node> children;
  std::vector<ArrowArray*> pointers;
  std::shared_ptr<const void> owner;

  void finish(uint64_t rows) {
    for (Node& child : children) pointers.push_back(&child.array);
    array.length = static_cast<int64_t>(rows);
    array.n_buffers = std::ssize(buffers);
    array.n_children = std::ssize(pointers);
    array.buffers = buffers.data();
    array.children = pointers.data();
    array.release = [](ArrowArray* released) { released->release = nullptr; };
  }
};

std::string_view Unpacker::take(uint64_t size) {
  require(size <= all_.size() - at_);
  return is_sound_ ? all_.substr(std::exchange(at_, at_ + size), size) : "";
}

uint64_t Unpacker::number() {
  const std::string_view bytes = take(sizeof(uint64_t));
  return is_sound_ ? cell_as<uint64_t>(bytes) : 0;
}

std::string_view Unpacker::buffer() {
  const uint64_t size = number();
  take(padding_after(at_));
  return take(size);
}

std::vector<Field> Unpacker::fields(int depth) {
  require(depth < kDeepestType);
  return list([&] {
    Field field{.name = text()};
    field.format = text();
    field.metadata = text();
    field.children = fields(depth + 1);
    Result<Field> whole = completed(std::move(field));
    require(whole.has_value());
    return std::move(whole).value_or(Field());
  });
}

void Unpacker::array(const Field& field, Node& node) {
  const Layout layout = layout_of(field);
  const uint64_t rows = number();
  require(rows <= kLongestArray);
  std::string_view main, text;
  if (has_validity(layout)) {
    const std::string_view valid = buffer();
    require(valid.empty() || valid.size() == (rows + 7) / 8);
    node.buffers.push_back(valid.empty() ? nullptr : valid.data());
    node.array.null_count = valid.empty() ? 0 : -1;
  }
  if (layout != Layout::None && layout != Layout::Members) {
    node.buffers.push_back((main = buffer()).data());
    require(main.size() == main_size(field, layout, rows));
  }
  if (layout == Layout::Bytes) node.buffers.push_back((text = buffer()).data());
  node.children.resize(field.children.size());
  for (size_t i = 0; i < field.children.size() && is_sound_; ++i)
    array(field.children[i], node.children[i]);
  if (!is_sound_) return;
  node.finish(rows);

  const uint64_t items = node.children.empty() ? text.size() : node.children[0].array.length;
  if (layout == Layout::Bytes || layout == Layout::Items) {
    require((field.width == 8 ? offsets_rise_to<int64_t> : offsets_rise_to<int32_t>)(main.data(),
                                                                                     rows, items));
  } else if (layout != Layout::Fixed) {
    for (const Node& child : node.children)
      require(std::cmp_greater_equal(child.array.length, rows * std::max(field.width, 1)));
  }
  if (field.kind != Kind::Choice) return;
  const bool is_union = layout == Layout::Union;
  const auto* valid = is_union ? nullptr : static_cast<const uint8_t*>(node.buffers[0]);
  for (uint64_t i = 0; i < rows; ++i) {
    require((valid != nullptr && (valid[i / 8] >> (i % 8) & 1) == 0) ||
            unsigned_at(main.data(), is_union ? 1 : field.width, i) <
                (is_union ? node.children.size() : items));
  }
  if (is_union) return;
  node.array.dictionary = node.pointers[0];
  node.array.n_children = 0;
}

Batch Unpacker::batch(const std::vector<Field>& fields, std::shared_ptr<const void> owner) {
  auto* root = new Node{.buffers = {nullptr}, .owner = std::move(owner)};
  const uint64_t rows = number();
  root->children.resize(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    array(fields[i], root->children[i]);
    require(std::cmp_equal(root->children[i].array.length, rows));
  }
  buffer();
  root->finish(rows);
  root->array.private_data = root;
  root->array.release = [](ArrowArray* released) {
    delete static_cast<Node*>(released->private_data);
    released->release = nullptr;
  };
  return {fields, root->array};
}

}  // namespace varve::duck
