// Giving a history to the table that `continues` it.
//
// The old folder is sealed by a commit, copied to the new name, where it appears whole in one step,
// and then deleted. Readers find it at every stage (Table::find), and the next writer finishes a
// move that was cut short.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "history/table.h"
#include "history/workspace.h"

namespace varve::history {

// Leaves `table`, from Table::find, under its own name, with no copy under an earlier one. It also
// takes on the erasures of any separate history.
Status take_over(const Workspace& workspace, const config::Table& settings, Table& table);

// What take_over would do, each as a phrase. It changes nothing.
Result<std::vector<std::string>> takeover_steps(const Workspace& workspace,
                                                const config::Table& settings, const Table& table);

// What every command that commits starts from: checks the table's regions, finds its history and
// takes it over. With `plan` it only checks and finds.
Result<Table> open_for_writing(const Workspace& workspace, const config::Table& settings,
                               bool plan = false);

// Deletes from a history root what is left of `table` under its earlier names. The root must have
// all of it under its own.
Status remove_left_behind(const std::shared_ptr<store::ObjectStore>& history,
                          const config::Table& settings);

// The histories under the table's earlier names that are not `table`. There is one if both names
// were loaded before either continued the other, and it stays until it is dropped.
Result<std::vector<Table>> separate_histories(const Workspace& workspace,
                                              const config::Table& settings, const Table& table);

}  // namespace varve::history
