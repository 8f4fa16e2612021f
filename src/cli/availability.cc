#include "cli/availability.h"

#include <fmt/format.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "history/workspace.h"
#include "server/availability.h"

namespace varve::cli {
namespace {

constexpr Duration kDefaultPeriod = 30 * kDay;

struct Report {
  server::Availability measured;
  double target;
  std::optional<double> storage;

  [[nodiscard]] double overall() const { return measured.share() * storage.value_or(1); }
  [[nodiscard]] Duration left() const { return measured.allowed(target) - measured.down(); }
};

double hours(Duration span) { return static_cast<double>(span) / kHour; }

// To two decimals, or as many more as it takes not to pass for 100%.
std::string percentage(double share) {
  int decimals = 2;
  while (share < 1 && decimals < 8 && (1 - share) * std::pow(10, decimals + 2) < 0.999) ++decimals;
  return fmt::format("{:.{}f}%", share * 100, decimals);
}

std::string with_nines(double share) {
  const auto nines = server::nines(share);
  return percentage(share) + (nines ? fmt::format(" ({:.1f} nines)", *nines) : "");
}

std::string span_text(Duration span) { return span == 0 ? "none" : format_duration(span); }
std::string time_text(Instant time) { return format_moment(time - time % kSecond); }

void print_text(const Report& report) {
  const server::Availability& measured = report.measured;
  const auto line = [](std::string_view label, const std::string& text) {
    print(fmt::format("{:<14}{}", label, text));
  };
  line("period", fmt::format("{} to {} ({:.1f} hours)", time_text(measured.from),
                             time_text(measured.to), hours(measured.period())));
  line("availability", with_nines(measured.share()));
  if (report.storage) {
    line("with storage", fmt::format("{}, the storage's own being {}", with_nines(report.overall()),
                                     percentage(*report.storage)));
  }
  line("planned", span_text(measured.down(true)));
  line("unplanned", span_text(measured.down(false)));
  line("target",
       fmt::format("{:.10g}% allows {}: {} {}", report.target * 100,
                   span_text(measured.allowed(report.target)), span_text(std::abs(report.left())),
                   report.left() < 0 ? "over" : "left"));
  for (const server::Outage& outage : measured.outages) {
    line("down",
         fmt::format("{} for {}, {}", time_text(outage.from), span_text(outage.to - outage.from),
                     outage.planned ? "planned" : "unplanned"));
  }
}

void print_json(const Report& report) {
  const server::Availability& measured = report.measured;
  const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
  Json outages = Json::array();
  for (const server::Outage& outage : measured.outages) {
    outages.push_back({{"from", format_instant(outage.from)},
                       {"to", format_instant(outage.to)},
                       {"planned", outage.planned}});
  }
  print(json_text({{"from", format_instant(measured.from)},
                   {"to", format_instant(measured.to)},
                   {"hours", hours(measured.period())},
                   {"hours_down", hours(measured.down())},
                   {"hours_planned", hours(measured.down(true))},
                   {"hours_unplanned", hours(measured.down(false))},
                   {"availability", measured.share()},
                   {"nines", or_null(server::nines(measured.share()))},
                   {"storage_availability", or_null(report.storage)},
                   {"overall_availability", report.overall()},
                   {"target", report.target},
                   {"hours_allowed", hours(measured.allowed(report.target))},
                   {"hours_left", hours(report.left())},
                   {"outages", outages}}));
}

Result<double> target_of(const Arguments& arguments, const config::Serve& settings) {
  if (!arguments.has("--target")) return settings.availability_target;
  const std::string text = arguments.value("--target");
  if (const auto share = config::parse_percentage(text)) return *share;
  return fail(usage_error("usage", "--target cannot be " + in_quotes(text),
                          "give a percentage, such as 99.95"));
}

}  // namespace

std::vector<Option> with_availability_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"--availability", Option::Nothing, "", "Show how much of the time `varve serve` was up"},
       {"--from", Option::One, "TIME", "Availability from this time (default: for 30 days)"},
       {"--to", Option::One, "TIME", "Availability up to this time (default: now)"},
       {"--target", Option::One, "PERCENT", "The availability to hold it against"}});
  return options;
}

Result<Outcome> show_availability(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const config::Serve& settings = workspace.config.serve;
  const double target = TRY(target_of(arguments, settings));
  const Instant now = workspace.clock();
  const Instant to = TRY(arguments.instant("--to")).value_or(now);
  const Instant from = TRY(arguments.instant("--from")).value_or(to - kDefaultPeriod);

  const auto measured =
      server::measure(TRY(server::read_uptimes(*workspace.history)), from, to, now);
  if (!measured) {
    return fail(usage_error("no-heartbeat", "no server had started by the end of this period",
                            "run `varve serve`, or check --from and --to"));
  }
  const Report report{*measured, target, settings.storage_availability};
  arguments.has("--json") ? print_json(report) : print_text(report);
  return Outcome::Done;
}

}  // namespace varve::cli
