#include "formats/landed.h"

#include <algorithm>
#include <string>

#include "base/origin.h"
#include "base/text.h"

namespace varve::formats {
namespace {

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Takes `,"<name>":"<any text>"` off the end of `text`, if that is how it ends.
bool take_member(std::string_view& text, std::string_view name) {
  std::string_view rest = text;
  if (!take_suffix(rest, "\"")) return false;
  do {
    const size_t quote = rest.rfind('"');
    if (quote == rest.npos) return false;
    rest = rest.substr(0, quote);
  } while (rest.ends_with('\\'));
  if (!take_suffix(rest, "\":") || !take_suffix(rest, name) || !take_suffix(rest, ",\""))
    return false;
  text = rest;
  return true;
}

}  // namespace

Landed how_landed(std::string_view record) {
  record = trim(record);
  if (!take_suffix(record, "}")) return Landed::No;
  if (take_member(record, origin::kDataset))
    return take_member(record, origin::kSpelling) ? Landed::OwnSpelling : Landed::AsReceived;
  take_member(record, origin::kOp);
  const bool is_write = take_member(record, origin::kTime) && take_member(record, origin::kUser);
  return is_write ? Landed::OwnSpelling : Landed::No;
}

Result<bool> is_landed_file(store::ObjectReader& object) {
  constexpr uint64_t kLongestEnding = 4096;
  const uint64_t size = object.info().size;
  std::string ending(std::min(size, kLongestEnding), '\0');
  if (!ending.empty()) TRY(object.read(size - ending.size(), ending));
  return how_landed(ending) != Landed::No;
}

}  // namespace varve::formats
