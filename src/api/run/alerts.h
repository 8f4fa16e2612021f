// Telling an Alerter what a run's report says.
#pragma once

#include <set>
#include <span>
#include <string>

#include "alert/alerter.h"
#include "api/state.h"

namespace varve::api {

// `unsettled` are the tables of which the load did not see every file.
void alert_of_load(alert::Alerter& alerter, std::span<const TableReport> tables,
                   const std::set<std::string>& unsettled = {});

// It is for a load that could not even start.
void alert_of_failure(alert::Alerter& alerter, std::span<const config::Table* const> tables,
                      const Error& error);

void alert_of_pull(alert::Alerter& alerter, const PullReport& pull);

// `copies` are all that were tried for these tables.
void alert_of_copies(alert::Alerter& alerter, const State& project,
                     std::span<const std::string> tables, std::span<const ReplicaCopy> copies);

void alert_of_publishing(alert::Alerter& alerter, const State& project,
                         std::span<const Refreshed> places);

}  // namespace varve::api
