varve_room(onboard USES load replica LIBRARIES lib::re2)
