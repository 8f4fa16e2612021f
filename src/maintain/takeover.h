// Giving a history to the table that `continues` it.
//
// The old folder is sealed by a commit, copied to the new name, where it appears whole in one step,
// and then deleted. Readers find it at every stage (Table::find), and the next writer finishes a
// move that was cut short.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "table/table.h"
#include "table/workspace.h"

namespace varve::maintain {

// Moves `table`, as Table::find gave it, to its own name, and leaves no copy under an earlier one.
// It also takes on the erasures of any separate history.
Status take_over(const table::Workspace& workspace, const config::Table& settings,
                 table::Table& table);

// Lists what take_over would do, each step as a phrase. It changes nothing.
Result<std::vector<std::string>> takeover_steps(const table::Workspace& workspace,
                                                const config::Table& settings,
                                                const table::Table& table);

// Checks the table's regions, finds its history and takes it over. Every command that commits
// starts with this. With `plan` it only checks and finds.
Result<table::Table> open_for_writing(const table::Workspace& workspace,
                                      const config::Table& settings, bool plan = false);

// Deletes from a history root what is left of `table` under its earlier names. The root must have
// all of it under its own.
Status remove_left_behind(const std::shared_ptr<store::ObjectStore>& history,
                          const config::Table& settings);

// Returns the histories under the table's earlier names that are not `table`. There is one if both
// names were loaded before either continued the other, and it stays until it is dropped.
Result<std::vector<table::Table>> separate_histories(const table::Workspace& workspace,
                                                     const config::Table& settings,
                                                     const table::Table& table);

}  // namespace varve::maintain
