// The first stage of a split load. A task reads one piece of one file, and sends each record to the
// range of its key. It judges nothing.
#pragma once

#include <functional>

#include "load/split/messages.h"

namespace varve::load {

using FrameSink = std::function<Status(uint32_t range, std::string_view frame)>;

// The same request always sends each range the same frames, so the task can be run twice.
Result<PieceResult> route_piece(const table::Workspace& workspace, const config::Table& settings,
                                const PieceRequest& request, const FrameSink& sink);

// Describes how a file was opened. Two tasks that get the same text find the same records.
std::string reading_of(const formats::RecordFile& file);

}  // namespace varve::load
