varve_room(pg USES duck LIBRARIES ICU::uc lib::re2 simdjson::simdjson)
