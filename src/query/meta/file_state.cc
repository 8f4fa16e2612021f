#include "query/meta/file_state.h"

#include <tuple>

#include "lake/name.h"

namespace varve::query {

std::map<std::string, FileState> file_states_of(std::span<const table::LedgerEntry> ledger) {
  using table::LedgerEntry;
  using Part = std::tuple<std::string, Day, std::optional<Instant>>;
  std::map<std::string, FileState> file_states;
  std::map<Part, FileState*> loaded;
  for (const auto& entry : ledger) {
    if (entry.kind == LedgerEntry::Reset) {
      for (auto& [part, file_state] : loaded) {
        if (file_state->state == FileState::Loaded) file_state->state = FileState::Superseded;
      }
    }
    if (entry.kind != LedgerEntry::Load && entry.kind != LedgerEntry::Withdraw) continue;
    const auto name = lake::FileName::parse(entry.file);
    if (!name) continue;
    FileState& file_state = file_states[entry.file];
    const bool same_bytes = file_state.entry != nullptr && file_state.state == FileState::Loaded &&
                            file_state.entry->checksum == entry.checksum;
    FileState*& holder = loaded[{name->table, name->day, name->time}];
    if (holder != nullptr && holder->state == FileState::Loaded)
      holder->state = FileState::Superseded;
    holder = &file_state;
    file_state = {entry.kind == LedgerEntry::Load ? FileState::Loaded : FileState::Withdrawn,
                  &entry, same_bytes ? file_state.read_at : entry.system_time};
  }
  return file_states;
}

}  // namespace varve::query
