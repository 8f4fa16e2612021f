#include "load/partwise_mode.h"

#include <algorithm>
#include <ranges>

#include "base/origin.h"

namespace varve::load {
namespace {

uint64_t hash_of(uint64_t value_hash, Instant time, bool deletes) {
  return hash64(bytes_of(time), value_hash + (deletes ? 1 : 0));
}

}  // namespace

RecordTime::RecordTime(const table::SchemaVersion& schema)
    : column_(!schema.semantics.time.empty()                   ? schema.find(schema.semantics.time)
              : schema.semantics.mode == config::Mode::Changes ? schema.find(origin::kTime)
                                                               : nullptr),
      writer_(schema.find(origin::kUser)),
      written_at_(schema.find(origin::kTime)) {}

Instant RecordTime::operator()(const ParsedRow& parsed_row, Instant delivery) const {
  const auto in_row = [&](const table::TableColumn* column) {
    return column != nullptr ? column->find_in(parsed_row.row()) : std::nullopt;
  };
  auto time = in_row(column_);
  if (!time && in_row(writer_)) time = in_row(written_at_);
  if (!time) return delivery;
  return time->type.kind == Type::Date ? start_of(cell_as<Day>(time->cell))
                                       : cell_as<Instant>(time->cell);
}

Result<ParsedDelivery> PartwiseMode::take(const Delivery& delivery,
                                          const table::SchemaVersion& schema) {
  using enum DeliveryReader::Parts;
  ParsedDelivery reading = TRY(context_.reader.read(
      delivery, schema, context_.rebuild ? All : New, nullptr, [&](ParsedDelivery& whole) {
        return check(delivery, whole).transform([] { return ReadOutcome::Stands; });
      }));
  if (context_.gate != nullptr) TRY(pass_gate(delivery, reading));
  keep(delivery, reading);
  arena_.adopt(std::move(reading.arena));
  note_replaced(delivery);
  if (const auto balance = balances_.find(delivery.time); balance != balances_.end()) {
    const RecordTime time_of(reading.schema);
    for (const ParsedRow* row : reading.parsed_rows)
      balance->second += hash_of(row->value_hash, time_of(*row, delivery.time), row->deleted);
  }
  return reading;
}

Status PartwiseMode::withdraw(const Delivery& delivery, const table::SchemaVersion& /*schema*/) {
  note_replaced(delivery);
  return {};
}

void PartwiseMode::note_replaced(const Delivery& delivery) {
  // A rebuild passes a copy, which does not last.
  const auto planned =
      std::ranges::lower_bound(context_.plan.pending, delivery.time, {}, &Delivery::time);
  const std::set<std::string> names(std::from_range, delivery.replaced());
  for (const Part& part : planned->before) {
    if (!context_.rebuild && !names.contains(part.file)) continue;
    replaced_.insert(part.file);
    delivery_of_[part.file] = delivery.time;
    balances_.try_emplace(delivery.time);
  }
}

// A delivery is held against the deliveries before it, whatever has been loaded of the later ones.
Status PartwiseMode::pass_gate(const Delivery& delivery, const ParsedDelivery& reading) {
  FileSet left_out, stored;
  if (!context_.rebuild) {
    left_out = replaced_;
    const auto& standing = context_.plan.standing;
    for (auto later = standing.lower_bound(delivery.time); later != standing.end(); ++later) {
      for (const Part& part : later->second.parts) left_out.insert(part.file);
    }
    if (left_out_ != left_out) TRY(restart_gate(reading.schema, left_out));
    left_out_ = left_out;
  }
  for (const Part& part : delivery.parts) {
    if (part.loaded && left_out.erase(part.file) > 0) stored.insert(part.file);
  }
  TRY(context_.gate->judge(delivery, reading.schema,
                           TRY(changes_by(delivery, reading, stored, left_out))));
  left_out_ = std::move(left_out);
  return {};
}

void PartwiseMode::note_withdrawn(const table::StoredRow& row) {
  if (const auto time = delivery_of_.find(row.file); time != delivery_of_.end())
    balances_[time->second] -= hash_of(row.value_hash, row.valid_from, row.deleted);
}

std::set<Instant> PartwiseMode::restated() const {
  std::set<Instant> times;
  for (const auto& [time, balance] : balances_) {
    if (balance != 0) times.insert(time);
  }
  return times;
}

}  // namespace varve::load
