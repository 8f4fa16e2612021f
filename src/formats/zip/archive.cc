#include "formats/zip/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>

#include "base/text.h"
#include "formats/limits.h"

namespace varve::formats {
namespace {

Error bad_zip(std::string_view cause) {
  return data_error("bad-compression", "the zip cannot be read: " + printable(cause),
                    "deliver all of it again as the next version, with no password");
}

// libarchive gives names in the thread's locale, and loses those that it cannot hold.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(before_); }

 private:
  static locale_t utf8() {
    static locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t before_ = uselocale(utf8());
};

}  // namespace

// One walk through the archive's directory, which can then read the file at which it stands.
class ZipArchive::Cursor final : public ByteStream {
 public:
  explicit Cursor(std::shared_ptr<ZipArchive> zip) : zip_(std::move(zip)) {}
  Cursor(const Cursor&) = delete;
  ~Cursor() override { archive_read_free(archive_); }

  Status start() {
    archive_read_support_format_zip_seekable(archive_);
    archive_read_set_format_option(archive_, "zip", "mac-ext", nullptr);
    archive_read_set_callback_data(archive_, this);
    archive_read_set_read_callback(archive_, [](archive*, void* self, const void** bytes) {
      return static_cast<Cursor*>(self)->fetch(bytes);
    });
    archive_read_set_seek_callback(archive_, [](archive*, void* self, la_int64_t by, int from) {
      return static_cast<Cursor*>(self)->seek(by, from);
    });
    if (archive_read_open1(archive_) == ARCHIVE_OK) return {};
    TRY(Status(status_));
    return fail(bad_zip("it is cut off, or is no zip"));
  }

  // Returns null after the last.
  Result<archive_entry*> next_entry() {
    const Utf8Locale locale;
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(archive_, &entry);
    if (outcome < ARCHIVE_WARN) return fail(failure());
    if (outcome == ARCHIVE_EOF) return nullptr;
    const char* const name = archive_entry_pathname(entry);
    name_ = mend_utf8(name != nullptr ? name : "");
    return entry;
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  Result<size_t> read(std::span<char> into) override {
    size_t size = 0;
    while (size < into.size() && !ended_) {
      const la_ssize_t got = archive_read_data(archive_, into.data() + size, into.size() - size);
      if (got < 0) return fail(failure());
      ended_ = got == 0;
      size += got;
    }
    TRY(check_expansion(zip_->unpacked_ += size, object().info().size));
    return size;
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return fetched_; }
  [[nodiscard]] std::string checksum() const override { return {}; }

  // What was fetched to find the file is none of its own bytes.
  void start_counting() { fetched_ = std::min<uint64_t>(block_.size(), object().info().size); }

 private:
  [[nodiscard]] store::ObjectReader& object() const { return *zip_->object_; }

  Error failure() {
    const char* const cause = archive_error_string(archive_);
    return status_ ? bad_zip(cause != nullptr ? cause : "it is damaged") : status_.error();
  }

  // libarchive seeks for each entry, so the last block is kept.
  la_ssize_t fetch(const void** bytes) {
    const uint64_t size = object().info().size;
    if (offset_ >= size) return 0;
    if (offset_ < block_at_ || offset_ >= block_at_ + block_.size()) {
      status_ = without_exceptions([&] {
        block_.resize(std::min<uint64_t>(object().read_size(), size - offset_));
        return object().read(block_at_ = offset_, block_);
      });
      if (!status_) return ARCHIVE_FATAL;
      fetched_ += block_.size();
    }
    const std::string_view rest = block_.bytes().substr(offset_ - block_at_);
    *bytes = rest.data();
    offset_ += rest.size();
    return std::ssize(rest);
  }

  la_int64_t seek(la_int64_t by, int from) {
    offset_ = (from == SEEK_SET ? 0 : from == SEEK_CUR ? offset_ : object().info().size) + by;
    return static_cast<la_int64_t>(offset_);
  }

  std::shared_ptr<ZipArchive> zip_;
  archive* archive_ = archive_read_new();
  Buffer<char> block_;
  uint64_t block_at_ = 0;
  uint64_t offset_ = 0;
  uint64_t fetched_ = 0;
  std::string name_;
  Status status_;  // It holds the store's failure, which libarchive cannot carry.
  bool ended_ = false;
};

Result<std::shared_ptr<ZipArchive>> ZipArchive::open(std::shared_ptr<store::ObjectReader> object) {
  if (object->info().size == 0) return fail(empty_file());
  auto zip = std::make_shared<ZipArchive>();
  zip->object_ = std::move(object);
  Cursor cursor(zip);
  TRY(cursor.start());
  for (size_t position = 0; archive_entry* const entry = TRY(cursor.next_entry()); ++position) {
    if (position == kMaxZipEntries) return fail(too_many_entries());
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    zip->entries_.push_back(
        {cursor.name(), static_cast<uint64_t>(archive_entry_size(entry)), position});
  }
  return zip;
}

Result<std::unique_ptr<ByteStream>> ZipArchive::read(const Entry& entry) {
  TRY(check_expansion(entry.size, object_->info().size));
  auto cursor = std::make_unique<Cursor>(shared_from_this());
  TRY(cursor->start());
  for (size_t position = 0; position <= entry.position; ++position) TRY(cursor->next_entry());
  cursor->start_counting();
  return cursor;
}

}  // namespace varve::formats
