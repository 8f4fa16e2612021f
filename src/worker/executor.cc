#include "worker/executor.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/text.h"
#include "duck/sql.h"
#include "pg/natives.h"

namespace varve::worker {
namespace {

constexpr size_t kMostViews = 256;
constexpr size_t kSendAt = size_t{32} << 10;
constexpr size_t kFewestBatchesToIndex = 4;

void add_fields(const std::vector<duck::Field>& fields, Channel& channel) {
  duck::Packer out;
  out.fields(fields);
  channel.add(Frame::Fields, out.bytes);
}

// A short answer is sent at once with its end, which frees the worker.
Status add_rows(duck::Rows& rows, Channel& channel) {
  add_fields(rows.fields(), channel);
  while (const std::optional<duck::Batch> batch = TRY(rows.next())) {
    if (channel.unsent() >= kSendAt) TRY(channel.send({}));
    duck::Packer out;
    out.batch(*batch);
    channel.add(Frame::Batch, out.bytes);
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Executor>> Executor::open(const duck::Database::Options& options) {
  const duck::Connection connection = TRY(TRY(duck::Database::open(options)).connect());
  std::unique_ptr<Executor> executor(new Executor(connection, options));
  TRY(executor->set_up());
  return executor;
}

Status Executor::set_up() {
  TRY(duck::define_table_function(connection_, kRowsFunction, [this](int64_t id) {
    const auto found = tables_.find(id);
    return found != tables_.end() ? found->second.rows : nullptr;
  }));
  for (duck::ScalarFunction& function : pg::native_functions())
    TRY(duck::define_function(connection_, std::move(function)));
  return connection_.execute(
      fmt::format("ATTACH ':memory:' AS {0}; USE {0}; CREATE TYPE jsonb AS JSON", kFirstCatalog));
}

Status Executor::change(const std::string& sql) {
  connection_.forget_plans();
  return connection_.execute(sql);
}

Status Executor::define(std::span<const View> views) {
  if (views_.size() > kMostViews) {
    for (const auto& [name, meaning] : std::exchange(views_, {})) TRY(change("DROP VIEW " + name));
  }
  uint64_t so_far = 0;
  for (const View& view : views) {
    const std::string name = ascii_lower(view.name.sql());
    so_far = hash64(name + view.sql, so_far);
    const uint64_t meaning = view.names_views ? so_far : hash64(view.sql);
    if (const auto known = views_.find(name); known != views_.end() && known->second == meaning)
      continue;
    if (catalogs_.insert(view.name.catalog).second)
      TRY(change("ATTACH ':memory:' AS " + view.name.catalog));
    connection_.forget_plans();
    TRY(define_view(connection_, view)
            .transform_error(std::bind_front(as_told_to_user, view.title)));
    views_[name] = meaning;
  }
  return {};
}

void Executor::pick_rows(std::span<const Lookup> lookups) {
  for (auto& [id, table] : tables_) table.rows->picked.reset();
  for (const auto& [id, name, values] : lookups) {
    auto& [rows, indexes] = tables_.at(id);
    const size_t column =
        std::ranges::find(rows->fields, name, &duck::Field::name) - rows->fields.begin();
    if (rows->picked || rows->batches.size() < kFewestBatchesToIndex) continue;
    const size_t bytes = RowIndex::bytes_for(*rows);
    const bool has_room = memory_ == 0 || (indexes.size() + 1) * bytes <= memory_ / 4;
    if (!indexes.contains(column) && !has_room) continue;
    rows->picked = indexes.try_emplace(column, *rows, column).first->second.find(values);
  }
}

// Handing a lookup to another thread takes longer than the lookup, and this one spins meanwhile.
Status Executor::choose_threads(const Job& job) {
  const bool is_parallel = job.lookups.empty() || job.lookups.size() < job.views.size() ||
                           !tables_.at(job.lookups[0].table).rows->picked;
  if (std::exchange(is_parallel_, is_parallel) == is_parallel) return {};
  return connection_.execute(fmt::format("SET threads = {}", is_parallel ? threads_ : 1));
}

Status Executor::run(const Job& job, Channel& channel) {
  if (job.time_zone != time_zone_) {
    TRY(change("SET TimeZone = " + duck::literal(job.time_zone)));
    time_zone_ = job.time_zone;
  }
  TRY(define(job.views));
  pick_rows(job.lookups);
  if (job.goal == Job::Run) {
    TRY(choose_threads(job));
    // Planning is most of the work of a lookup, and little of any other query's.
    const bool is_lookup = !job.lookups.empty() && !job.values.empty();
    return add_rows(*TRY(is_lookup ? connection_.query_often(job.sql, job.values)
                                   : connection_.query(job.sql, job.values)),
                    channel);
  }
  add_fields(TRY(job.goal == Job::Describe ? connection_.describe(job.sql, job.values)
                                           : connection_.parameter_types(job.sql)),
             channel);
  return {};
}

Status Executor::handle(const Frame& frame, Channel& channel) {
  if (frame.kind == Frame::Table) {
    auto [id, rows] = TRY(SharedRows::map(frame.bytes, channel.take_file()));
    tables_[id] = {std::move(rows)};
  } else if (frame.kind == Frame::Forget) {
    connection_.forget_plans();
    tables_.erase(cell_as<int64_t>(frame.bytes));
  } else if (frame.kind == Frame::Analyse) {
    channel.add(Frame::End, Analysis::of(connection_, frame.bytes).pack());
  } else if (const Status ran = run(Job::unpack(frame.bytes), channel)) {
    channel.add(Frame::End, "");
  } else {
    duck::Packer out;
    pack_error(ran.error(), out);
    channel.add(Frame::Failure, out.bytes);
  }
  return channel.send({});
}

}  // namespace varve::worker
