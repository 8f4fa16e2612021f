// Text out. Data goes to stdout, while progress, warnings and errors go to stderr. All of this is
// safe to use from several threads.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "varve/project.h"
#include "varve/text.h"

namespace varve::cli {

// Writes a line on stdout as it is, so pass users' text through printable() first.
void print(std::string_view line);

// These write a line or two on stderr, with control characters escaped.
void say(std::string_view line);
void notice(std::string_view line);
void warn(const Error& warning);
void report(const Error& error);

// From now on, say() shows no value that this project's settings took from the environment.
void conceal_variables_of(const Project& project);

// Shows a call's progress as one line on stderr, if that is a terminal. The line is drawn again in
// place, and is cleared before anything else is written.
Control with_progress_bar(std::stop_token stop = {});
void clear_progress_bar();

std::string joined(std::span<const std::string> items, std::string_view separator = ", ");

}  // namespace varve::cli
