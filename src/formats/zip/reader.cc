#include "formats/zip/reader.h"

#include <fnmatch.h>

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/limits.h"
#include "formats/wrapper.h"
#include "formats/zip/archive.h"

namespace varve::formats {
namespace {

using Entry = ZipArchive::Entry;

std::string last_part(const std::string& name) { return name.substr(name.find_last_of("/\\") + 1); }

std::vector<Entry> files_in(const ZipArchive& zip) {
  std::vector<Entry> files = zip.entries();
  std::erase_if(files, [](const Entry& entry) {
    return entry.name.starts_with("__MACOSX/") || last_part(entry.name).starts_with('.') ||
           last_part(entry.name) == "_SUCCESS";
  });
  std::ranges::stable_sort(files, {}, &Entry::name);
  return files;
}

Result<std::vector<Entry>> choose_members(const ZipArchive& zip, const std::string& glob) {
  std::vector<Entry> files = files_in(zip);
  if (files.empty()) return fail(empty_file());
  if (glob.empty() && files.size() == 1) return files;
  std::vector<Entry> chosen = files;
  std::erase_if(chosen, [&](const Entry& entry) {
    return fnmatch(glob.c_str(), entry.name.c_str(), FNM_CASEFOLD) != 0 &&
           fnmatch(glob.c_str(), last_part(entry.name).c_str(), FNM_CASEFOLD) != 0;
  });
  if (!chosen.empty()) return chosen;
  const std::string names =
      quoted_list({std::from_range, files | std::views::transform(&Entry::name)});
  return fail(data_error(
      "no-member",
      glob.empty() ? "the zip has several files: " + names
                   : "no file in the zip matches " + in_quotes(glob) + ": " + names,
      R"(set `member` to the name of the one with the rows, or a glob such as "*.csv")"));
}

Result<StoredFile> stored_file(std::shared_ptr<store::ObjectReader> object, ZipArchive& zip,
                               const Entry& member, Compression compression) {
  std::unique_ptr<ByteStream> stream = TRY(zip.read(member));
  if (compression != Compression::None) stream = decompress(std::move(stream), compression);
  return StoredFile{share(std::move(object)), compression, std::move(stream)};
}

// The files of a zip, one after another. The first one's splitter serves for all.
class ZipFile final : public RecordFileWrapper {
 public:
  ZipFile(std::shared_ptr<store::ObjectReader> object, std::shared_ptr<ZipArchive> zip,
          std::vector<Entry> members, ReadOptions options)
      : RecordFileWrapper(nullptr),
        object_(std::move(object)),
        zip_(std::move(zip)),
        members_(std::move(members)),
        options_(std::move(options)) {
    // With `format = "zip"` it is the members' names that say what they hold.
    if (!options_.format.empty() && file_type(options_.format)->format->open == open_zip)
      options_.format.clear();
  }

  Status start() {
    const auto is_empty = [](const Entry& entry) { return entry.size == 0; };
    if (options_.may_be_empty && !std::ranges::all_of(members_, is_empty))
      std::erase_if(members_, is_empty);
    inner_ = TRY(
        open_member().transform_error([&](Error error) { return in_member(std::move(error)); }));
    return {};
  }

  Result<Next> next(Chunk& chunk) override {
    const std::scoped_lock lock(mutex_);
    if (at_ == members_.size()) return Next::End;
    const Result<Next> more = read(chunk);
    if (more) return more;
    Error error = in_member(more.error());
    at_ = members_.size();
    return fail(std::move(error));
  }

  [[nodiscard]] std::string checksum() const override { return checksum_; }

 private:
  [[nodiscard]] Error in_member(Error error) const {
    if (error.kind == ErrorKind::Data && at_ < members_.size())
      error.message = "in " + in_quotes(members_[at_].name) + ", " + error.message;
    return error;
  }

  OpenedFile open_member() {
    const Entry& member = members_[at_];
    const auto type = file_type(suffix_of(last_part(member.name)), options_.format);
    if (!type) return fail(unknown_format(suffix_of(last_part(member.name))));
    if (type->format->open == open_zip) {
      return fail(data_error("wrong-format", "there is a zip inside the zip",
                             "deliver the inner one, or unpack it with `convert`"));
    }
    return open_content(TRY(stored_file(object_, *zip_, member, type->compression)), *type->format,
                        options_);
  }

  Result<Next> read(Chunk& chunk) {
    while (TRY((later_ ? later_ : inner_)->next(chunk)) == Next::End) {
      if (++at_ == members_.size()) {
        checksum_ = TRY(store::checksum_of(*object_));
        return Next::End;
      }
      later_ = TRY(open_member());
      if (later_->signature() != inner_->signature()) {
        return fail(
            data_error("changed-columns",
                       "the header or the format is not that of " + in_quotes(members_[0].name),
                       "set `member` to a glob for files that are laid out alike"));
      }
    }
    chunk.first_record = std::exchange(next_record_, next_record_ + chunk.spans.size());
    return Next::Ready;
  }

  std::shared_ptr<store::ObjectReader> object_;
  std::shared_ptr<ZipArchive> zip_;
  std::vector<Entry> members_;
  ReadOptions options_;

  std::mutex mutex_;
  size_t at_ = 0;
  std::unique_ptr<RecordFile> later_;  // It is the member being read, unless that is the first.
  uint64_t next_record_ = 1;
  std::string checksum_;
};

}  // namespace

OpenedFile open_zip(StoredFile file, const ReadOptions& options) {
  const std::shared_ptr<store::ObjectReader> object = std::move(file.object);
  const auto zip = TRY(
      ZipArchive::open(TRY(seekable({share(object), file.compression, std::move(file.stream)}))));
  std::vector<Entry> members = TRY(choose_members(*zip, options.member));
  auto records = std::make_unique<ZipFile>(object, zip, std::move(members), options);
  TRY(records->start());
  return records;
}

Result<std::vector<Entry>> list_members(StoredFile file) {
  return files_in(*TRY(ZipArchive::open(TRY(seekable(std::move(file))))));
}

Result<StoredFile> open_first_member(StoredFile file, const std::string& glob) {
  const std::shared_ptr<store::ObjectReader> object = TRY(seekable(std::move(file)));
  const auto zip = TRY(ZipArchive::open(object));
  const Entry member = TRY(choose_members(*zip, glob)).front();
  return stored_file(object, *zip, member, compression_of(member.name));
}

}  // namespace varve::formats
