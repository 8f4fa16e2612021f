#include "lake/free_name.h"

#include <algorithm>
#include <set>

namespace varve::lake {

Result<DayFiles> DayFiles::list(store::ObjectStore& lake, const FileName& like) {
  Listing listing = sort_listing(TRY(lake.list(day_folder(like.source, like.day), "")));
  return DayFiles{std::move(listing.tables[like.table_name()])};
}

uint64_t DayFiles::next_version(const FileName& part) const {
  uint64_t version = 0;
  for (const File& file : files) {
    if (file.name.same_part(part)) version = std::max(version, file.name.version + 1);
  }
  return version;
}

Instant DayFiles::first_free_time(Instant earliest) const {
  std::set<Instant> taken;
  for (const File& file : files) {
    if (file.name.time >= earliest) taken.insert(*file.name.time);
  }
  while (taken.contains(earliest)) earliest += kSecond;
  return earliest;
}

Result<Creation> outcome_of_creation(store::ObjectStore& lake, const std::string& key,
                                     Status written, std::string_view checksum) {
  if (written) return Creation::Written;
  const ErrorKind kind = written.error().kind;
  if (kind == ErrorKind::Conflict || kind == ErrorKind::Unknown) {
    if (const auto there = lake.open(key))
      return TRY(store::checksum_of(**there)) == checksum ? Creation::AlreadyThere
                                                          : Creation::NameTaken;
  }
  return fail(std::move(written).error());
}

}  // namespace varve::lake
