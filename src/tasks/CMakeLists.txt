varve_room(tasks USES base store LIBRARIES simdjson::simdjson)
