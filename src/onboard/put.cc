#include "onboard/put.h"

#include <algorithm>

#include "base/call.h"
#include "base/text.h"
#include "formats/bytes/stream.h"
#include "lake/free_name.h"
#include "onboard/catalogue.h"
#include "replica/residency.h"

namespace varve::onboard {
namespace {

using store::WriteMode;

// A write that does not overwrite keeps two writers off one name, but t.1.csv and t.1.json are two
// names. So a writer first claims the version for its suffix, outside the lake (rule 2). Writers of
// that suffix share the claim, and others take the next version: a claim that a crash leaves behind
// holds no one up.
std::string claim_key(lake::FileName name) {
  name.suffix.clear();
  return "_puts/" + hash128(name.key()).hex();
}

enum class Claim { Held, Lost };

Result<Claim> claim(store::ObjectStore& history, const lake::FileName& name) {
  Status made = history.put(claim_key(name), name.suffix, WriteMode::Create);
  if (made) return Claim::Held;
  if (made.error().kind != ErrorKind::Conflict && made.error().kind != ErrorKind::Unknown) {
    return fail(std::move(made).error());
  }
  return TRY(history.get_if_present(claim_key(name))) == name.suffix ? Claim::Held : Claim::Lost;
}

Result<uint64_t> first_version_not_loaded(const table::Workspace& workspace,
                                          const lake::FileName& part) {
  uint64_t version = 0;
  for (const table::LedgerEntry& load : TRY(loads_of(workspace, part.table_name()))) {
    const auto name = lake::FileName::parse(load.file);
    if (name && name->same_part(part)) version = std::max(version, name->version + 1);
  }
  return version;
}

Status copy(store::ObjectReader& from, const std::string& checksum, store::ObjectWriter& to) {
  if (TRY(store::copy_bytes(from, to)) == checksum)
    return check_not_stopped().and_then([&] { return to.finish(); });
  return fail(data_error("file-changed", "the file changed while it was being copied",
                         "put it again once it is complete"));
}

class Put {
 public:
  Put(const table::Workspace& workspace, store::ObjectReader& content, PutResult result)
      : workspace_(workspace),
        lake_(*workspace.lake),
        content_(content),
        result_(std::move(result)) {}

  Result<PutResult> run() {
    lake::FileName& name = result_.name;
    const uint64_t least = name.version = TRY(first_version_not_loaded(workspace_, name));
    // Each round that does not end it has passed a version that someone else took.
    for (bool claimed = false;;) {
      auto day = TRY(lake::DayFiles::list(lake_, name));
      const uint64_t next = day.next_version(name);
      std::vector<lake::File> highest = std::move(day.files);
      std::erase_if(highest, [&](const lake::File& file) {
        return !file.name.same_part(name) || file.name.version + 1 != next;
      });
      if (claimed && next > name.version) {
        TRY(workspace_.history->remove(claim_key(name)));
        claimed = false;
      }
      if (highest.size() == 1 && next >= least && TRY(holds_content(highest.front()))) {
        result_.name = highest.front().name;
        return result_;
      }
      if (claimed) {
        if (TRY(write()) != lake::Creation::Written) continue;
        TRY(workspace_.history->remove(claim_key(name)));
        result_.added = true;
        return result_;
      }
      name.version = std::max(name.version, next);
      TRY(lake::FileName::parse(name.key()));
      claimed = TRY(claim(*workspace_.history, name)) == Claim::Held;
      if (!claimed) ++name.version;
    }
  }

 private:
  Result<bool> holds_content(const lake::File& file) {
    if (file.object.size != content_.info().size ||
        ascii_lower(file.name.suffix) != result_.name.suffix)
      return false;
    const auto object = TRY(lake_.open(file.object.key));
    return TRY(store::checksum_of(*object)) == result_.checksum;
  }

  // A write whose answer was lost and which left no file is made again, a few times.
  Result<lake::Creation> write() {
    constexpr int kMostTries = 3;
    const std::string key = result_.name.key();
    for (int tries = 1;; ++tries) {
      const auto object = TRY(lake_.write(key, WriteMode::Create));
      const Status written = copy(content_, result_.checksum, *object);
      auto creation = lake::outcome_of_creation(lake_, key, written, result_.checksum);
      if (creation || tries == kMostTries) return creation;
      const ErrorKind kind = creation.error().kind;
      if (kind != ErrorKind::Conflict && kind != ErrorKind::Unknown) return creation;
    }
  }

  const table::Workspace& workspace_;
  store::ObjectStore& lake_;
  store::ObjectReader& content_;
  PutResult result_;
};

}  // namespace

Result<PutResult> put_file(const table::Workspace& workspace, store::ObjectReader& content,
                           lake::FileName name) {
  if (const config::Table* table = workspace.config.table_fed_by(name.table_name()))
    TRY(replica::check_residency(workspace, *table));
  const std::string checksum = TRY(store::checksum_of(content));
  return Put(workspace, content, {std::move(name), false, checksum}).run();
}

std::string suffix_of(std::string_view file_name) {
  const std::string name = ascii_lower(file_name.substr(file_name.rfind('/') + 1));
  const auto parts = split(name, '.');
  const auto is_suffix = [](std::string_view part) {
    return !std::ranges::all_of(part, is_digit) &&
           std::ranges::all_of(part, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); });
  };
  if (parts.size() < 2 || !is_suffix(parts.back())) return "";
  const std::string_view inner = parts[parts.size() - 2];
  const bool two = parts.size() > 2 &&
                   formats::compression_of(name) != formats::Compression::None && is_suffix(inner);
  return (two ? std::string(inner) + "." : "") + std::string(parts.back());
}

}  // namespace varve::onboard
