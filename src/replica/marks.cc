#include "replica/marks.h"

#include <algorithm>

#include "base/text.h"
#include "replica/failover.h"
#include "table/raw_files.h"

namespace varve::replica {

Status copy_marks(store::ObjectStore& from, store::ObjectStore& to) {
  const std::vector<store::ObjectInfo> marks = TRY(from.list(table::kMarksFolder, ""));
  if (marks.empty()) return {};
  const std::vector<store::ObjectInfo> held = TRY(to.list(table::kMarksFolder, ""));
  for (const store::ObjectInfo& mark : marks) {
    if (std::ranges::binary_search(held, mark.key, {}, &store::ObjectInfo::key)) continue;
    const auto copied = table::copy_object(from, to, mark.key, store::WriteMode::Create);
    if (!copied && copied.error().kind != ErrorKind::Conflict) return fail(copied.error());
  }
  return {};
}

Result<table::Mark> find_mark(const table::Workspace& workspace, const std::string& name) {
  std::optional<table::Mark> mark = TRY(from_any_copy(
      workspace, [&](store::ObjectStore& history) { return table::read_mark(history, name); },
      [](const auto& found) { return found.has_value(); }));
  if (mark) return *std::move(mark);
  return fail(usage_error("unknown-mark", "there is no mark " + in_quotes(name),
                          "the table varve.marks lists those that there are; case counts"));
}

Result<std::vector<table::Mark>> all_marks(const table::Workspace& workspace) {
  return from_any_copy(workspace, table::read_marks,
                       [](const auto& found) { return !found.empty(); });
}

}  // namespace varve::replica
