#include "table/notes.h"

#include <algorithm>

#include "base/json.h"

namespace varve::table {
namespace {

std::string to_text(const Notes& notes) {
  Json refusals = Json::array();
  for (const Refusal& refusal : notes.refusals) {
    std::vector<std::string> guards;
    std::ranges::transform(refusal.guards, std::back_inserter(guards), &GuardResult::to_json);
    refusals.push_back({{"delivery", refusal.delivery},
                        {"files", refusal.files},
                        {"error", error_to_json(refusal.error)},
                        {"further", errors_to_json(refusal.further)},
                        {"guards", guards}});
  }
  // This is stored as a list, since adding a member to an ordered object takes time in proportion
  // to its size.
  const std::vector<std::pair<std::string, std::string>> unchanged(notes.unchanged.begin(),
                                                                   notes.unchanged.end());
  return json_text({{"refusals", std::move(refusals)}, {"unchanged", unchanged}});
}

Notes from_json(const Json& json) {
  Notes notes;
  for (const Json& refusal : json.at("refusals")) {
    notes.refusals.push_back({refusal.at("delivery"), refusal.at("files"),
                              error_from_json(refusal.at("error"), ErrorKind::Data)});
    for (const Json& fault : refusal.value("further", Json::array()))
      notes.refusals.back().further.push_back(error_from_json(fault, ErrorKind::Data));
    for (const std::string& text : refusal.value("guards", std::vector<std::string>())) {
      if (auto result = GuardResult::from_json(text))
        notes.refusals.back().guards.push_back(*std::move(result));
    }
  }
  for (const Json& file : json.at("unchanged")) notes.unchanged.emplace(file.at(0), file.at(1));
  return notes;
}

}  // namespace

std::string notes_key(const Table& table) { return table.key(kCacheFolder) + "notes.json"; }

Result<Notes> read_notes(const Table& table) {
  const auto text = TRY(table.store().get_if_present(notes_key(table)));
  return text ? read_json(*text, from_json).value_or(Notes{}) : Notes{};
}

Status save_notes(const Table& table, const Notes& notes, const Notes& before) {
  const std::string text = to_text(notes);
  if (text == to_text(before)) return {};
  return table.store().put(notes_key(table), text, store::WriteMode::Cache);
}

}  // namespace varve::table
