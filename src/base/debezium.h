// The fields that `envelope = "debezium"` adds to each row. They are stored with the table's
// events, and SQL does not show them.
#pragma once

#include <string_view>

namespace varve::debezium {

inline constexpr std::string_view kPrefix = "_debezium_";
inline constexpr std::string_view kTime = "_debezium_time";
// It is the event's place in the database's log, spelled so that later places sort later as text.
inline constexpr std::string_view kPosition = "_debezium_position";
inline constexpr std::string_view kOp = "_debezium_op";

// These are values of kOp.
inline constexpr std::string_view kRead = "r";
inline constexpr std::string_view kUpdate = "u";
inline constexpr std::string_view kDelete = "d";
inline constexpr std::string_view kTruncate = "t";
// A message says nothing of any row. A tombstone is given this too.
inline constexpr std::string_view kMessage = "m";

// Debezium sends one of these for a large value that did not change: as text, as bytes, as an array
// of texts or of numbers, or as an hstore.
inline constexpr std::string_view kPlaceholders[] = {
    "__debezium_unavailable_value",
    "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==", R"(["__debezium_unavailable_value"])",
    ("[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,"
     "108,117,101]"),
    R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})"};

}  // namespace varve::debezium
