// The type, the format and the unit that each sampled column calls for.
#pragma once

#include <string>
#include <vector>

#include "onboard/sample.h"
#include "onboard/setting.h"

namespace varve::onboard {

struct ProposedColumn {
  std::string name;
  Type type;
  formats::Spelling spelling;
  std::string from;
  std::vector<std::string> placeholders;  // These values of it stand for NULL.

  // Returns what stands after its name and `=` in varve.toml.
  [[nodiscard]] std::string toml() const;
};

// Returns a column for each of the sample's. The settings that they need, and a note on each choice
// that could be wrong, are added to `settings`.
std::vector<ProposedColumn> choose_types(const Sample& sample, std::vector<Setting>& settings);

// Has the columns' placeholders read as NULL. Call it once their types are final.
void settle_placeholders(const Sample& sample, std::vector<ProposedColumn>& columns,
                         std::vector<Setting>& settings);

// Tells whether the name's last word is one of these, as in order_id, OrderID and "Order No".
bool ends_in_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace varve::onboard
